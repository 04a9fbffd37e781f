/* Finds the wall and CPU time of an iteration from what a harness reported. */
#include "analyzer/compare/iteration.h"

#include "analyzer/metrics/reported.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

#include <math.h>

static double ns_of(const struct metric *result, const struct run *run)
{
    double number = metric_read(result, run).number;
    return !(number > 0) ? NAN : result->higher_is_better ? NS_PER_SECOND / number : number;
}

double iteration_ns(const struct iteration *iteration, const struct run *run)
{
    return ns_of(iteration->result, run);
}

bool iteration_fills_run(const struct run *run)
{
    return text_equal(run->reported.harness, REPORTED_BY_PATTERN) ||
           text_equal(run_meta(run, META_ROLE) ?: "", META_ROLE_SERVER);
}

static double cpus_in(const metric_list *metrics, const struct run *run)
{
    return metric_read(metric_find(metrics, METRIC_CPU), run).number / (double)run->wall_ns;
}

/* With `metrics`, each time is multiplied by the number of CPUs that its run kept busy. */
static struct change change_of(const struct metric *result, const metric_list *metrics, const run_list *base,
                               const run_list *head, const struct change_rules *rules)
{
    const run_list *runs[] = {base, head};
    number_list times[COUNT_OF(runs)] = {0};
    for (size_t side = 0; side < COUNT_OF(runs); side++)
        VEC_EACH (run, runs[side])
            VEC_PUSH(&times[side], ns_of(result, *run) * (metrics ? cpus_in(metrics, *run) : 1));
    change_keep_measured(&times[0], &times[1], rules->paired);
    struct change change = change_between(&times[0], &times[1], rules);
    VEC_FREE(&times[0]);
    VEC_FREE(&times[1]);
    return change;
}

/* Google Benchmark gives both NAME and NAME:cpu_time. */
static const struct metric *twin_of(const metric_list *metrics, const struct metric *result, bool is_cpu)
{
    char *key = is_cpu ? xmemdup(result->key, strlen(result->key) - strlen(REPORTED_CPU_SUFFIX))
                       : xformat("%s" REPORTED_CPU_SUFFIX, result->key);
    const struct metric *twin = metric_find(metrics, key);
    free(key);
    return twin && metric_is_reported_time(twin) ? twin : NULL;
}

struct iteration iteration_measure(const metric_list *metrics, const struct metric *result,
                                   const run_list *base, const run_list *head,
                                   const struct change_rules *rules)
{
    if (!result->higher_is_better && !text_equal(result->unit, METRIC_NS))
        return (struct iteration){0};
    bool is_cpu = text_ends_with(result->key, REPORTED_CPU_SUFFIX);
    const struct metric *twin = twin_of(metrics, result, is_cpu);
    struct iteration iteration = {twin && is_cpu ? twin : result};
    iteration.cpu = iteration.wall = change_of(iteration.result, NULL, base, head, rules);
    iteration.cpu_is_measured = twin || iteration_fills_run(head->items[0]);
    if (iteration_fills_run(head->items[0]))
        iteration.cpu = change_of(result, metrics, base, head, rules);
    else if (twin)
        iteration.cpu = change_of(is_cpu ? result : twin, NULL, base, head, rules);
    iteration.has_cpu = iteration.cpu.base.count && iteration.cpu.head.count;
    return iteration.wall.base.count && iteration.wall.head.count ? iteration : (struct iteration){0};
}
