/* Lines up the runs of two benchmarks and compares each metric. */
#include "analyzer/compare/pairing_measure.h"

#include "analyzer/compare/blind_spots.h"
#include "analyzer/compare/counted.h"
#include "analyzer/compare/harness_rows.h"
#include "analyzer/compare/time_rows.h"
#include "analyzer/metrics/reported.h"
#include "analyzer/metrics/simulated.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

#include <math.h>
#include <sys/param.h>

/* The runs to compare. If they are paired, those at one index shared a round. */
struct run_pairs {
    run_list base, head;
    bool paired;
};

static char *round_key(const struct run *run)
{
    const char *series = run_meta(run, META_SERIES), *round = run_meta(run, META_ROUND);
    return series && round ? xformat("%s %s", series, round) : NULL;
}

static struct run_pairs pair_by_round(const struct benchmark *base, const struct benchmark *head)
{
    struct run_pairs runs = {.paired = true};
    struct string_pool rounds = {0};
    run_list waiting = {0}; /* the base's run of each round, until the head's takes it */
    VEC_EACH (run, &base->timed) {
        char *key = round_key(*run);
        if (key && string_pool_add(&rounds, key, strlen(key)) == waiting.count)
            VEC_PUSH(&waiting, *run);
        free(key);
    }
    VEC_EACH (run, &head->timed) {
        char *key = round_key(*run);
        uint32_t round = key ? string_pool_find(&rounds, key, strlen(key)) : STRING_POOL_MISSING;
        if (round < waiting.count && waiting.items[round]) {
            VEC_PUSH(&runs.base, waiting.items[round]);
            VEC_PUSH(&runs.head, *run);
            waiting.items[round] = NULL;
        }
        free(key);
    }
    string_pool_free(&rounds);
    VEC_FREE(&waiting);
    return runs;
}

/* An imported run had no shim either. */
static bool only_one_is_lean(const struct pairing *pairing)
{
    const struct run *base = benchmark_example(pairing->base), *head = benchmark_example(pairing->head);
    return run_is_lean(base) != run_is_lean(head) && !run_is_imported(base) && !run_is_imported(head);
}

static struct metric_change compare_metric(const struct pairing *pairing, const struct metric *metric,
                                           const struct run_pairs *runs, double confidence, double margin)
{
    number_list base = {0}, head = {0};
    struct metric_value of_base = metric_read_runs(metric, runs->base.items, runs->base.count, &base);
    struct metric_value of_head = metric_read_runs(metric, runs->head.items, runs->head.count, &head);
    struct metric_value both = metric_is_reported(metric)
                                   ? harness_match(pairing, metric, of_base, of_head)
                                   : metric_match(metric, of_base, "the base", of_head, "the head");
    if (both.state == VALUE_MEASURED && text_equal(metric->key, METRIC_MEMORY) && only_one_is_lean(pairing))
        both = value_absent(VALUE_WITHHELD,
                            "only one side was recorded with --lean, which spares it the shim's memory");
    change_keep_measured(&base, &head, runs->paired);
    if (both.state == VALUE_MEASURED && !base.count)
        both = value_absent(VALUE_UNKNOWN, "no round measured it on both sides");
    if (both.state == VALUE_NOT_APPLICABLE && of_base.state != of_head.state && !metric_is_reported(metric))
        both.state = VALUE_UNKNOWN;
    if (both.state != VALUE_MEASURED)
        base.count = head.count = 0;
    struct change_rules rules = {confidence,        margin,        metric->resolution,
                                 runs->paired,      metric->exact, metric->higher_is_better,
                                 metric->negligible};
    struct change change = metric->counted
                               ? change_between_counts(&base, &head, &rules,
                                                       (double)(simulated_leeway(runs->base.items[0]) +
                                                                simulated_leeway(runs->head.items[0])))
                               : change_between(&base, &head, &rules);
    struct metric_change row = {metric, change, both.reason, both.state, both.scope};
    VEC_FREE(&base);
    VEC_FREE(&head);
    return row;
}

static void warn_about_side(struct pairing *pairing, const struct benchmark *side, const char *role)
{
    char *left_out = benchmark_left_out(side);
    if (!side->timed.count)
        VEC_PUSH(&pairing->warnings,
                 xformat("The %s has no run to compare: %s.", role, *left_out ? left_out : "none was timed"));
    else if (*left_out)
        VEC_PUSH(&pairing->warnings,
                 xformat("Runs of the %s are left out of the statistics: %s.", role, left_out));
    free(left_out);
}

void pairing_measure(struct pairing *pairing, const metric_list *metrics, double confidence, double margin)
{
    const struct benchmark *base = pairing->base, *head = pairing->head;
    warn_about_side(pairing, base, "base");
    warn_about_side(pairing, head, "head");
    if (!base->timed.count || !head->timed.count)
        return;
    if (base->timed_while_sampled != head->timed_while_sampled)
        VEC_PUSH(&pairing->warnings, xformat("Only the %s was timed while being profiled, which slows it.",
                                             base->timed_while_sampled ? "base" : "head"));
    if (only_one_is_lean(pairing))
        VEC_PUSH(&pairing->warnings,
                 xformat("Only the %s was recorded with --lean, which costs each process less.",
                         run_is_lean(benchmark_example(base)) ? "base" : "head"));
    struct run_pairs pairs = pair_by_round(base, head), all = {base->timed, head->timed, false};
    bool interleaved = 2 * pairs.base.count > MIN(base->timed.count, head->timed.count);
    pairing->rounds = interleaved ? pairs.base.count : 0;
    VEC_EACH (metric, metrics)
        VEC_PUSH(&pairing->metrics,
                 compare_metric(pairing, metric, interleaved ? &pairs : &all, confidence, margin));
    time_rows_mark(pairing);
    blind_spots_warn(pairing);
    const struct run_pairs *runs = interleaved ? &pairs : &all;
    if (pairing->self_timed && !pairing_time(pairing)->missing)
        pairing->iteration =
            iteration_measure(metrics, pairing_time(pairing)->metric, &runs->base, &runs->head,
                              &(struct change_rules){confidence, margin, .paired = interleaved});
    else if (pairing_change(pairing, METRIC_WALL))
        pairing->jobs =
            job_changes_find(&runs->base, &runs->head, interleaved, pairing_change(pairing, METRIC_WALL));
    VEC_FREE(&pairs.base);
    VEC_FREE(&pairs.head);
}
