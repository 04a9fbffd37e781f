/* Chooses the rows that stand for time. */
#include "analyzer/compare/time_rows.h"

#include "common/base/text.h"

#include <math.h>

static bool mark(struct pairing *pairing, const char *key)
{
    VEC_EACH (row, &pairing->metrics)
        if (text_equal(row->metric->key, key) && row->state != VALUE_NOT_APPLICABLE)
            return row->is_time = true;
    return false;
}

void time_rows_mark(struct pairing *pairing)
{
    bool is_duet =
        run_is_duet(benchmark_example(pairing->base)) || run_is_duet(benchmark_example(pairing->head));
    if (!mark(pairing, "simulated.instructions") && !(is_duet && mark(pairing, METRIC_CPU)))
        mark(pairing, METRIC_WALL);
}

static int urgency(const struct metric_change *row)
{
    static const int of_verdict[] = {
        [VERDICT_SAME] = 1, [VERDICT_INCONCLUSIVE] = 2, [VERDICT_BETTER] = 3, [VERDICT_WORSE] = 4};
    return row->missing ? 0 : of_verdict[row->change.verdict];
}

const struct metric_change *pairing_time(const struct pairing *pairing)
{
    const struct metric_change *time = NULL;
    VEC_EACH (row, &pairing->metrics)
        if (row->is_time &&
            (!time || urgency(row) > urgency(time) ||
             (urgency(row) == urgency(time) && fabs(log(row->change.ratio)) > fabs(log(time->change.ratio)))))
            time = row;
    return time ? time : pairing->metrics.items;
}
