/* Judges simulated instructions. */
#include "analyzer/compare/counted.h"

#include <math.h>
#include <sys/param.h>

/* Counts that wander are the same only if a change of this fraction is ruled out. */
#define COUNT_MARGIN 0.005

struct change change_between_counts(const number_list *base, const number_list *head,
                                    const struct change_rules *rules, double leeway)
{
    enum { RANKED_FROM = 6 };
    struct change c = change_between(base, head, rules);
    size_t runs = MIN(base->count, head->count);
    if (!runs)
        return c;
    double typical = c.base.median;
    if (runs < RANKED_FROM) {
        c.delta = c.head.median - typical;
        /* Two or three runs show only a part of the range that counts can take. */
        double range = fmax(c.base.max - c.base.min, c.head.max - c.head.min);
        double unseen = runs == 1 ? leeway + range : 3 * range / (double)((runs - 1) * (runs - 1));
        c.delta_low = c.head.min - c.base.max - unseen;
        c.delta_high = c.head.max - c.base.min + unseen;
        c.ratio = 1 + c.delta / typical;
        c.ratio_low = 1 + c.delta_low / typical;
        c.ratio_high = 1 + c.delta_high / typical;
        c.log_error = (c.ratio_high - c.ratio_low) / 4;
    }
    c.negligible = fmax(rules->negligible * typical, rules->resolution);
    double margin = fmax(COUNT_MARGIN * typical, rules->resolution);
    c.verdict = c.delta_low > c.negligible                       ? VERDICT_WORSE
                : c.delta_high < -c.negligible                   ? VERDICT_BETTER
                : c.delta_low > -margin && c.delta_high < margin ? VERDICT_SAME
                                                                 : VERDICT_INCONCLUSIVE;
    c.more_runs = c.verdict == VERDICT_INCONCLUSIVE ? MAX(runs, RANKED_FROM) : 0;
    return c;
}
