/* Chooses the rows that stand for time. */
#include "analyzer/compare/time_rows.h"

#include "analyzer/compare/harness_rows.h"
#include "common/base/text.h"
#include "common/wire/simulation.h"

static bool mark(struct pairing *pairing, const char *key)
{
    VEC_EACH (row, &pairing->metrics)
        if (text_equal(row->metric->key, key) && row->state != VALUE_NOT_APPLICABLE)
            return row->is_time = true;
    return false;
}

void time_rows_mark(struct pairing *pairing)
{
    if (harness_rows_mark(pairing))
        return;
    const struct run *base = benchmark_example(pairing->base), *head = benchmark_example(pairing->head);
    /* A server's wall time is only its client's. */
    bool by_cpu = run_is_duet(base) || run_is_duet(head) || run_is_of_server(head);
    if (!mark(pairing, METRIC_SIMULATED) && !(by_cpu && mark(pairing, METRIC_CPU)) &&
        !mark(pairing, METRIC_WALL))
        pairing->metrics.items->is_time = true;
}
