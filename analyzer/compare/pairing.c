/* Finds a pairing's rows. */
#include "analyzer/compare/pairing.h"

#include "analyzer/metrics/reported.h"
#include "common/base/text.h"

#include <math.h>

void pairing_free(struct pairing *pairing)
{
    VEC_FREE(&pairing->metrics);
    job_changes_free(&pairing->jobs);
    why_free(&pairing->why);
    condition_changes_free(&pairing->conditions);
    string_list_free(&pairing->warnings);
}

const struct change *pairing_change(const struct pairing *pairing, const char *key)
{
    const struct iteration *iteration = &pairing->iteration;
    if (iteration->result && text_equal(key, METRIC_WALL))
        return &iteration->wall;
    if (iteration->has_cpu && text_equal(key, METRIC_CPU))
        return &iteration->cpu;
    VEC_EACH (row, &pairing->metrics)
        if (text_equal(row->metric->key, key))
            return row->missing || row->set_aside ? NULL : &row->change;
    return NULL;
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

bool metric_change_notable(const struct metric_change *row)
{
    bool is_dull = row->state == VALUE_NOT_APPLICABLE ||
                   (!row->is_time && row->change.verdict == VERDICT_SAME && !row->undecided);
    if (row->set_aside || (is_dull && metric_is_reported(row->metric)))
        return false;
    if (row->missing)
        return row->metric->rank == RANK_HEADLINE || row->is_time || row->state == VALUE_WITHHELD;
    return row->metric->rank != RANK_DETAIL || row->exceeded || row->undecided ||
           (change_is_certain(&row->change) && !row->metric->redundant);
}

const struct metric_change *pairing_leading_row(const struct pairing *pairing)
{
    const struct metric_change *leading = pairing_time(pairing);
    leading = leading && !leading->missing ? leading : NULL;
    VEC_EACH (row, &pairing->metrics) {
        bool leads = row->exceeded ||
                     (row->metric->rank == RANK_HEADLINE && !text_equal(row->metric->key, METRIC_WALL));
        if (leads && change_is_certain(&row->change) &&
            (!leading || row->change.verdict > leading->change.verdict || row->exceeded > leading->exceeded))
            leading = row;
    }
    return leading;
}

const struct change *pairing_leading_change(const struct pairing *pairing)
{
    const struct metric_change *row = pairing_leading_row(pairing);
    return row ? &row->change : NULL;
}
