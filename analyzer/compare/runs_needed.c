/* The estimate will move as runs are added, and many changes turn out to be none. So the forecast weighs two
 * cases by how well they explain the estimate: that nothing changed, and that something did. */
#include "analyzer/compare/runs_needed.h"

#include <math.h>

#define MOST_RUNS_ADVISED 100000
#define WANTED_CHANCE 0.5
/* The spread of real changes, beforehand. */
#define USUAL_CHANGE 0.1

static double chance_below(double bound, double mean, double deviation)
{
    return erfc((mean - bound) / deviation / M_SQRT2) / 2;
}

/* That an estimate with this distribution settles the question, with an interval of this reach. */
static double chance_settled(const struct open_question *q, double reach, double mean, double deviation)
{
    double low = q->below - reach, high = q->above + reach;
    double open = chance_below(high, mean, deviation) - chance_below(low, mean, deviation);
    double same = chance_below(fmin(high, q->margin - reach), mean, deviation) -
                  chance_below(fmax(low, reach - q->margin), mean, deviation);
    return 1 - open + fmax(same, 0);
}

static double chance_with(const struct open_question *q, double total_runs)
{
    double share = (double)q->runs / total_runs, reach = q->reach_in_errors * q->error * sqrt(share);
    /* Student's correction, to the first order. */
    reach *= 1 + (pow(q->reach_in_errors, 2) + 1) / (4 * (total_runs - 1));
    double spread = hypot(fmax(USUAL_CHANGE, q->error), q->error);
    double odds_of_change =
        q->error / spread * exp((pow(q->estimate / q->error, 2) - pow(q->estimate / spread, 2)) / 2);
    double unchanged = 1 / (1 + odds_of_change);
    return unchanged * chance_settled(q, reach, share * q->estimate, q->error * sqrt(share * (1 - share))) +
           (1 - unchanged) * chance_settled(q, reach, q->estimate, q->error * sqrt(1 - share));
}

size_t runs_needed(const struct open_question *q)
{
    double runs = (double)q->runs, more = fmax(2, runs / 4);
    while (q->error > 0 && more < MOST_RUNS_ADVISED && chance_with(q, runs + more) < WANTED_CHANCE)
        more *= 1.1;
    more = fmin(more, MOST_RUNS_ADVISED);
    double unit = pow(10, fmax(0, floor(log10(more)) - 1));
    return (size_t)(ceil(more / unit) * unit);
}
