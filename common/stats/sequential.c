/* Robbins's normal mixture boundary says how many standard errors a running mean may ever stray. The rank
 * interval is taken at the confidence that so many stand for. */
#include "common/stats/sequential.h"

#include <math.h>

enum { FEWEST_PAIRS = 6 };

/* The mixture's weight, in pairs. This one makes the boundary tightest at about 30 of them. */
#define PRIOR_PAIRS 4.0

double sequential_confidence(size_t pairs, double confidence)
{
    double count = (double)pairs;
    double errors = sqrt((1 + PRIOR_PAIRS / count) * (log1p(count / PRIOR_PAIRS) - 2 * log(1 - confidence)));
    return erf(errors / M_SQRT2);
}

struct shift shift_sequential(const number_list *differences, double confidence)
{
    struct shift shift = shift_paired(differences, sequential_confidence(differences->count, confidence));
    if (differences->count < FEWEST_PAIRS)
        shift.low = shift.high = NAN;
    return shift;
}

enum decision sequential_decide(const number_list *differences, double under, double over, double confidence)
{
    if (!differences->count)
        return DECISION_OPEN;
    struct shift shift = shift_sequential(differences, confidence);
    return shift.low > over ? DECISION_OVER : shift.high <= under ? DECISION_UNDER : DECISION_OPEN;
}
