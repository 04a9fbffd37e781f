/* Reads a harness's results as metrics. */
#include "analyzer/metrics/reported.h"

#include "analyzer/recording/simulated.h"
#include "common/base/text.h"

#include <math.h>

struct metric_value reported_read(const struct metric *metric, const struct run *run,
                                  const struct process *process)
{
    (void)process;
    const struct reported_result *result = reported_find(&run->reported, metric->member);
    if (!result)
        return value_absent(VALUE_NOT_APPLICABLE, run->reported.problem ?: "the harness did not report it");
    if (isnan(result->value))
        return value_absent(result->skipped ? VALUE_NOT_APPLICABLE : VALUE_WITHHELD, result->reason);
    if (!text_equal(result->unit, metric->unit))
        return value_absent(
            VALUE_WITHHELD,
            string_pool_take(metric->texts, xformat("its unit is '%s' in one run and '%s' in another",
                                                    metric->unit, result->unit)));
    return (struct metric_value){result->value, .scope = SCOPE_WHOLE};
}

void reported_list(const struct run *run, string_list *names)
{
    VEC_EACH (result, &run->reported.results)
        VEC_PUSH(names, (char *)result->name);
}

void reported_describe(struct metric *metric, const struct run *run)
{
    const struct reported_result *result = reported_find(&run->reported, metric->member);
    metric->unit = string_pool_intern(metric->texts, result->unit);
    metric->higher_is_better = result->higher_is_better;
    metric->rank = result->judged ? RANK_HEADLINE : RANK_USUAL;
    /* A rate beside a time says the same again. */
    if (!result->judged && (result->higher_is_better || text_ends_with(result->name, REPORTED_CPU_SUFFIX)))
        metric->rank = RANK_DETAIL;
}

bool metric_follows_iterations(const struct metric *metric)
{
    bool is_peak = text_equal(metric->key, METRIC_MEMORY) || text_equal(metric->key, "tree_rss_bytes") ||
                   metric->total == TOTAL_LARGEST;
    return !metric_is_reported(metric) && !metric->exact && !is_peak;
}

bool metric_says_nothing(const struct metric *metric, const struct run *run)
{
    return run->reported.self_timed && !run_is_simulated(run) && metric_follows_iterations(metric);
}
