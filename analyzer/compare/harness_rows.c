/* Decides what a harness's results, and the lack of one, mean for a pairing. */
#include "analyzer/compare/harness_rows.h"

#include "analyzer/metrics/reported.h"
#include "common/base/text.h"
#include "common/wire/simulation.h"

#include <math.h>
#include <sys/param.h>

#define SET_ASIDE "the harness chooses how much to do"

size_t benchmark_time_count(const struct benchmark *benchmark)
{
    size_t count = 0;
    VEC_EACH (result, &benchmark_example(benchmark)->reported.results)
        count += result->judged;
    return MAX(count, 1);
}

static bool is_self_timed(const struct benchmark *benchmark)
{
    VEC_EACH (run, &benchmark->timed)
        if ((*run)->reported.self_timed)
            return true;
    return false;
}

struct lack {
    size_t runs;
    const char *reason;
};

/* In an imported file, benchmarks may simply have had different numbers of repetitions. */
static struct lack lack_in(const struct benchmark *side, const char *name)
{
    struct lack lack = {0};
    VEC_EACH (run, &side->timed) {
        const struct reported_result *result = reported_find(&(*run)->reported, name);
        if (result ? !isnan(result->value) : run_is_imported(*run))
            continue;
        lack.runs++;
        lack.reason = result ? result->reason : (*run)->reported.problem;
    }
    return lack;
}

struct metric_value harness_match(const struct pairing *pairing, const struct metric *metric,
                                  struct metric_value of_base, struct metric_value of_head)
{
    bool in_base = of_base.state == VALUE_MEASURED, in_head = of_head.state == VALUE_MEASURED;
    if (in_head && of_base.state == VALUE_NOT_APPLICABLE)
        return value_absent(VALUE_NOT_APPLICABLE, "only the head has it");
    if (in_base != in_head) {
        struct metric_value lacking = in_base ? of_head : of_base;
        char *reason = xformat("in the %s, %s", in_base ? "head" : "base", lacking.reason);
        return value_absent(MAX(lacking.state, VALUE_UNKNOWN), string_pool_take(metric->texts, reason));
    }
    struct lack lack = lack_in(pairing->head, metric->member);
    if (!in_head || !lack.runs || lack_in(pairing->base, metric->member).runs)
        return metric_match(metric, of_base, "the base", of_head, "the head");
    char *reason = xformat("%zu of the head's %zu runs lack it, and none of the base's%s%s", lack.runs,
                           pairing->head->timed.count, lack.reason ? ": " : "", lack.reason ?: "");
    return value_absent(VALUE_WITHHELD, string_pool_take(metric->texts, reason));
}

/* A benchmark that was removed has no trace in output that could be read. */
static bool is_gone(const struct benchmark *head, const char *name)
{
    VEC_EACH (run, &head->timed)
        if (!(*run)->reported.self_timed || (*run)->reported.problem ||
            reported_find(&(*run)->reported, name))
            return false;
    return true;
}

static void set_aside(struct metric_change *row, const char *reason)
{
    if (row->missing && row->metric->rank == RANK_HEADLINE)
        row->state = VALUE_NOT_APPLICABLE;
    row->set_aside = reason;
    row->own_verdict = row->change.verdict;
    row->change.verdict = VERDICT_INCONCLUSIVE;
    row->change.more_runs = 0;
}

static const char *why_no_result_is_shared(const struct pairing *pairing)
{
    const struct benchmark *sides[] = {pairing->head, pairing->base};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (benchmark_example(sides[i])->reported.problem)
            return benchmark_example(sides[i])->reported.problem;
    return is_self_timed(pairing->base) && is_self_timed(pairing->head)
               ? "the harness has no result that both sides share"
               : "only one side has a harness's results; record both with the same --harness";
}

static void withhold(struct metric_change *row, const char *reason)
{
    static const number_list none = {0};
    *row = (struct metric_change){row->metric, change_between(&none, &none, &(struct change_rules){0}),
                                  reason, VALUE_WITHHELD, SCOPE_WHOLE};
}

static bool iterations_differ(const struct pairing *pairing)
{
    const struct benchmark *sides[] = {pairing->base, pairing->head};
    double first = benchmark_example(pairing->base)->reported.iterations;
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        VEC_EACH (run, &sides[i]->timed)
            if ((*run)->reported.iterations != first)
                return true;
    return false;
}

/* Under simulation the harness's clock times the simulator, so only a fixed amount of work can be compared.
 */
static bool yields_to_simulation(struct pairing *pairing)
{
    if (!pairing_change(pairing, METRIC_SIMULATED))
        return false;
    bool differ = iterations_differ(pairing);
    VEC_EACH (row, &pairing->metrics) {
        if (metric_is_reported(row->metric) &&
            (row->metric->higher_is_better || text_equal(row->metric->unit, METRIC_NS)))
            set_aside(row, "the harness timed the simulator");
        else if (differ && text_equal(row->metric->key, METRIC_SIMULATED))
            withhold(row, "the harness ran different numbers of iterations; fix the number, as Go's "
                          "-benchtime=1000x does");
    }
    if (!benchmark_example(pairing->head)->reported.iterations)
        VEC_PUSH(&pairing->warnings, xstrdup("The command times itself: its instructions compare only if it "
                                             "does a fixed amount of work."));
    return true;
}

bool harness_rows_mark(struct pairing *pairing)
{
    if (!(is_self_timed(pairing->base) || is_self_timed(pairing->head)) || yields_to_simulation(pairing))
        return false;
    pairing->self_timed = true;
    bool is_checked = false;
    VEC_EACH (row, &pairing->metrics) {
        if (metric_follows_iterations(row->metric))
            set_aside(row, SET_ASIDE);
        row->is_time = metric_is_reported_time(row->metric) && row->state != VALUE_NOT_APPLICABLE;
        row->is_gone = row->state == VALUE_UNKNOWN && metric_is_reported(row->metric) &&
                       is_gone(pairing->head, row->metric->member);
        is_checked |= row->is_time && !row->is_gone;
    }
    if (is_checked)
        return true;
    /* Something must stand for the time, or a gate would have nothing to miss. */
    withhold(pairing->metrics.items, why_no_result_is_shared(pairing));
    pairing->metrics.items->is_time = true;
    return true;
}

void harness_append_tally(struct buffer *text, const struct pairing *pairing)
{
    enum { WORSE, BETTER, MISSING, KINDS };
    static const char *const words[KINDS] = {"worse", "better", "missing"};
    size_t counts[KINDS] = {0}, all = 0;
    VEC_EACH (row, &pairing->metrics) {
        if (!row->is_time || !metric_is_reported(row->metric))
            continue;
        all++;
        counts[WORSE] += row->change.verdict == VERDICT_WORSE;
        counts[BETTER] += row->change.verdict == VERDICT_BETTER;
        counts[MISSING] += row->missing != NULL;
    }
    bool first = true;
    for (size_t kind = 0; all > 1 && kind < KINDS; kind++) {
        if (!counts[kind])
            continue;
        if (first)
            buffer_printf(text, "; of %zu results", all);
        buffer_printf(text, ", %zu %s %s", counts[kind], counts[kind] == 1 ? "is" : "are", words[kind]);
        first = false;
    }
}
