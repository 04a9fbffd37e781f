/* Judges the rounds of a trial. */
#include "launcher/bisect/trial.h"

#include <math.h>

void trial_free(struct trial *trial)
{
    VEC_EACH (metric, &trial->metrics)
        for (size_t i = 0; i < TRIAL_COMMITS; i++)
            VEC_FREE(&metric->values[i]);
    VEC_FREE(&trial->metrics);
}

static double relative_difference(double before, double after)
{
    return before == after ? 0 : 2 * (after - before) / (fabs(before) + fabs(after));
}

struct commit_change trial_change(const struct trial_metric *metric, size_t from, size_t to,
                                  const struct change_rule *rule)
{
    const number_list *before = &metric->values[from], *after = &metric->values[to];
    struct commit_change change = {DECISION_OPEN,
                                   {NAN, NAN, NAN},
                                   NAN,
                                   summary_of(before->items, before->count).median,
                                   summary_of(after->items, after->count).median};
    double sign = metric->higher_is_better == rule->inverted ? 1 : -1;
    number_list differences = {0};
    for (size_t round = 0; round < before->count && round < after->count; round++) {
        double difference = relative_difference(before->items[round], after->items[round]);
        if (!isnan(difference))
            VEC_PUSH(&differences, sign * difference);
    }
    if (!differences.count)
        return change;
    change.shift = shift_sequential(&differences, rule->confidence);
    VEC_FREE(&differences);
    if (rule->repeats)
        change.shift.low = change.shift.high = change.shift.estimate;
    change.ratio = (2 + sign * change.shift.estimate) / (2 - sign * change.shift.estimate);
    double typical = fmax(fabs(change.before), fabs(change.after));
    double unresolved = typical > 0 ? metric->resolution / typical : 0;
    if (change.shift.low > fmax(rule->repeats ? rule->ceiling : rule->floor, unresolved))
        change.decision = DECISION_OVER;
    else if (change.shift.high <= fmax(rule->ceiling, 2 * unresolved))
        change.decision = DECISION_UNDER;
    return change;
}

bool trial_repeats(const struct trial_metric *metric, size_t commits)
{
    bool repeats = metric->counted;
    for (size_t i = 0; repeats && i < commits; i++) {
        struct summary values = summary_of(metric->values[i].items, metric->values[i].count);
        repeats = values.count > 1 && relative_difference(values.min, values.max) <= metric->margin / 30;
    }
    return repeats;
}
