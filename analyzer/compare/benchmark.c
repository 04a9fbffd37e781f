/* Sorts runs into benchmarks. */
#include "analyzer/compare/benchmark.h"

#include "analyzer/profile/profile.h"
#include "common/base/text.h"

/* The runs of a series are shuffled, so only their `meta` tells which command was typed first. */
static bool typed_before(const struct run *a, const struct run *b)
{
    const char *series[] = {run_meta(a, META_SERIES), run_meta(b, META_SERIES)};
    const char *positions[] = {run_meta(a, META_POSITION), run_meta(b, META_POSITION)};
    return series[0] && series[1] && positions[0] && positions[1] && text_equal(series[0], series[1]) &&
           strtoull(positions[0], NULL, 10) < strtoull(positions[1], NULL, 10);
}

static struct benchmark *benchmark_for(struct benchmark_set *set, const struct run *run)
{
    const char *own = string_pool_intern(&set->names, run->name ? run->name : "");
    const char *side = run_meta(run, META_SIDE);
    bool is_base = side && text_equal(side, META_SIDE_BASE);
    const char *name = is_base ? string_pool_take(&set->names, xformat("%s (base)", own)) : own;
    uint64_t *number = int_map_slot(&set->numbers, (uintptr_t)name);
    if (*number)
        return &set->benchmarks.items[*number - 1];
    VEC_PUSH(&set->benchmarks, {0});
    struct benchmark *at = &set->benchmarks.items[set->benchmarks.count - 1];
    for (; at > set->benchmarks.items && typed_before(run, at[-1].runs.items[0]); at--) {
        at[0] = at[-1];
        ++*int_map_find(&set->numbers, (uintptr_t)at->name);
    }
    *at = (struct benchmark){.name = name, .base_of = is_base ? own : NULL, .is_head = side && !is_base};
    *number = (uint64_t)(at - set->benchmarks.items) + 1;
    return at;
}

/* Sampling slows a run, so sampled runs are timed only until one comes that is not. */
static void add_successful(struct benchmark *benchmark, const struct run *run)
{
    bool sampled = run_is_profiled(run);
    if (sampled)
        VEC_PUSH(&benchmark->profiled, run);
    if (run_status_of(run) == RUN_FOR_PROFILE)
        return;
    if (benchmark->timed.count && benchmark->timed_while_sampled != sampled) {
        if (sampled)
            return;
        benchmark->timed.count = 0;
    }
    benchmark->timed_while_sampled = sampled;
    VEC_PUSH(&benchmark->timed, run);
}

void benchmark_set_add_run(struct benchmark_set *set, const struct run *run)
{
    size_t known = set->run_ids.strings.count;
    if (run->id && *run->id && string_pool_add(&set->run_ids, run->id, strlen(run->id)) < known)
        return;
    if (!set->symbols)
        set->symbols = symbols_new();
    metric_list_extend(&set->metrics, set->symbols, run);
    struct benchmark *benchmark = benchmark_for(set, run);
    VEC_PUSH(&benchmark->runs, run);
    enum run_status status = run_status_of(run);
    if (status == RUN_INCOMPLETE)
        VEC_PUSH(&benchmark->incomplete, run);
    else if (status == RUN_FAILED)
        VEC_PUSH(&benchmark->failed, run);
    else
        add_successful(benchmark, run);
}

void benchmark_set_add(struct benchmark_set *set, const struct recording *recording)
{
    VEC_EACH (run, &recording->runs)
        benchmark_set_add_run(set, *run);
}

void benchmark_set_free(struct benchmark_set *set)
{
    VEC_EACH (benchmark, &set->benchmarks) {
        VEC_FREE(&benchmark->runs);
        VEC_FREE(&benchmark->timed);
        VEC_FREE(&benchmark->profiled);
        VEC_FREE(&benchmark->failed);
        VEC_FREE(&benchmark->incomplete);
    }
    VEC_FREE(&set->benchmarks);
    int_map_free(&set->numbers);
    metric_list_free(&set->metrics);
    symbols_free(set->symbols);
    string_pool_free(&set->names);
    string_pool_free(&set->run_ids);
    *set = (struct benchmark_set){0};
}

const struct benchmark *benchmark_find(const struct benchmark_set *set, const char *name)
{
    uint32_t id = string_pool_find(&set->names, name, strlen(name));
    const char *interned = id == STRING_POOL_MISSING ? NULL : string_pool_text(&set->names, id);
    const uint64_t *number = int_map_find(&set->numbers, (uintptr_t)interned);
    return number ? &set->benchmarks.items[*number - 1] : NULL;
}

number_list benchmark_values(const struct benchmark *benchmark, const struct metric *metric)
{
    number_list values = {0};
    metric_read_runs(metric, benchmark->timed.items, benchmark->timed.count, &values);
    return values;
}

struct metric_value benchmark_read(const struct benchmark *benchmark, const struct metric *metric,
                                   struct summary *summary)
{
    number_list values = {0};
    struct metric_value value =
        metric_read_runs(metric, benchmark->timed.items, benchmark->timed.count, &values);
    *summary = summary_of(values.items, values.count);
    value.number = summary->median;
    VEC_FREE(&values);
    return value;
}

struct summary benchmark_summary(const struct benchmark *benchmark, const struct metric *metric)
{
    struct summary summary;
    benchmark_read(benchmark, metric, &summary);
    return summary;
}

const struct run *benchmark_example(const struct benchmark *benchmark)
{
    const run_list *runs = benchmark->timed.count ? &benchmark->timed : &benchmark->runs;
    return runs->items[runs->count - 1];
}

char *benchmark_left_out(const struct benchmark *benchmark)
{
    struct buffer text = {0};
    if (benchmark->failed.count)
        buffer_printf(&text, "%zu failed", benchmark->failed.count);
    if (benchmark->incomplete.count)
        buffer_printf(&text, "%s%zu incomplete", text.size ? ", " : "", benchmark->incomplete.count);
    return buffer_take(&text);
}
