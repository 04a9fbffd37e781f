/* Sorts the metrics by what a neighbour does to them. */
#include "analyzer/metrics/duet.h"

#include "analyzer/metrics/run_facts.h"
#include "common/base/text.h"

struct metric_value duet_qualify(const struct metric *metric, struct metric_value value)
{
    static const char *const cpu_times[] = {METRIC_CPU, "user_ns", METRIC_SYS};
    bool is_counter = text_starts_with(metric->key, "counters.");
    bool is_time = text_equal(metric->unit, METRIC_NS);
    if (is_time && !is_counter && !text_is_any(metric->key, cpu_times, COUNT_OF(cpu_times)))
        return value_absent(metric->rank == RANK_DETAIL ? VALUE_NOT_APPLICABLE : VALUE_WITHHELD,
                            DUET_SHARES_CPU);
    if (!is_time && (!is_counter || metric->negligible > 0 || metric->redundant))
        return value;
    const char **texts[] = {&value.scope.text, &value.scope.method};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct buffer text = {0};
        scope_remark(&text, *texts[i]);
        scope_remark(&text, "in a duet, so only the ratio holds");
        *texts[i] = string_pool_take(metric->texts, buffer_take(&text));
    }
    return value;
}
