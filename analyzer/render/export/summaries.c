/* The exports that have one entry a benchmark: hyperfine's JSON, and those of two dashboards. */
#include "analyzer/compare/benchmark.h"
#include "analyzer/metrics/reported.h"
#include "analyzer/render/export/bencher_names.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/json/values.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

#include <math.h>

typedef void entry_adder(json_t *entries, const struct benchmark *benchmark, const metric_list *metrics);

/* These formats have no place for a reason. */
static void note_left_out(const struct export_request *request, const struct benchmark *benchmark,
                          const metric_list *metrics, const char *why_no_rates)
{
    VEC_EACH (metric, metrics) {
        struct summary summary;
        struct metric_value value = benchmark_read(benchmark, metric, &summary);
        const char *reason = value.state == VALUE_WITHHELD               ? value.reason
                             : metric->higher_is_better && summary.count ? why_no_rates
                                                                         : NULL;
        if (reason && metric->rank != RANK_DETAIL && request->warnings)
            VEC_PUSH(request->warnings,
                     xformat("%s: %s is left out: %s", benchmark->name, metric->label, reason));
    }
}

/* Returns `entries`, or frees it and returns NULL if no benchmark has a run that counts. `why_no_rates` is
 * NULL if the format takes metrics of which more is better. */
static json_t *collect(const struct export_request *request, json_t *entries, entry_adder *add,
                       const char *why_no_rates, struct error *err)
{
    struct benchmark_set set = {0};
    VEC_EACH (run, &request->runs)
        benchmark_set_add_run(&set, *run);
    size_t timed = 0;
    VEC_EACH (benchmark, &set.benchmarks) {
        if (benchmark->timed.count)
            add(entries, benchmark, &set.metrics);
        note_left_out(request, benchmark, &set.metrics, why_no_rates);
        timed += benchmark->timed.count;
    }
    benchmark_set_free(&set);
    if (timed)
        return entries;
    json_decref(entries);
    error_set(err, "there is no complete, successful run to summarize; --format csv lists them all");
    return NULL;
}

static bool print_and_free(json_t *json, FILE *out)
{
    if (json)
        json_print(json, true, out);
    json_decref(json);
    return json != NULL;
}

static json_t *seconds(double ns)
{
    return json_finite(ns / 1e9);
}

static json_t *mean_seconds(const struct benchmark *benchmark, const metric_list *metrics, const char *key)
{
    const struct metric *metric = metric_find(metrics, key);
    return seconds(metric ? benchmark_summary(benchmark, metric).mean : NAN);
}

static void put_each_run(json_t *result, const struct benchmark *benchmark)
{
    json_t *times = json_array(), *memory = json_array(), *codes = json_array(), *parameters = json_object();
    VEC_EACH (run, &benchmark->timed) {
        json_array_append_new(times, seconds((*run)->wall_ns == UNMEASURED ? NAN : (double)(*run)->wall_ns));
        json_array_append_new(memory, json_figure((*run)->usage.of[USAGE_MAX_RSS_BYTES]));
        json_array_append_new(codes, json_status((*run)->exit.code));
    }
    json_put(result, "times", times);
    json_put(result, "memory_usage_byte", memory);
    json_put(result, "exit_codes", codes);
    VEC_EACH (entry, &benchmark_example(benchmark)->meta)
        if (text_starts_with(entry->key, META_PARAMETER))
            json_put(parameters, entry->key + strlen(META_PARAMETER), property_to_json(entry));
    if (json_object_size(parameters))
        json_object_set(result, "parameters", parameters);
    json_decref(parameters);
}

static void add_hyperfine_result(json_t *results, const struct benchmark *benchmark,
                                 const metric_list *metrics)
{
    struct summary wall = benchmark_summary(benchmark, metric_find(metrics, METRIC_WALL));
    json_t *result = json_object();
    json_put(result, "command", json_text(benchmark->name));
    json_put(result, "mean", seconds(wall.mean));
    json_put(result, "stddev", seconds(wall.stddev));
    json_put(result, "median", seconds(wall.median));
    json_put(result, "user", mean_seconds(benchmark, metrics, usage_key(USAGE_USER_NS)));
    json_put(result, "system", mean_seconds(benchmark, metrics, METRIC_SYS));
    json_put(result, "min", seconds(wall.min));
    json_put(result, "max", seconds(wall.max));
    put_each_run(result, benchmark);
    json_array_append_new(results, result);
}

bool export_hyperfine(const struct export_request *request, FILE *out, struct error *err)
{
    VEC_EACH (run, &request->runs)
        if (run_is_duet(*run))
            return fail(err, "hyperfine's format holds wall times, and " DUET_SHARES_CPU);
    json_t *results = collect(request, json_array(), add_hyperfine_result, NULL, err);
    return results && print_and_free(json_pack("{so}", "results", results), out);
}

/* What a dashboard charts: the median of a leading metric, within its 95% interval or else its range. */
struct point {
    double value, low, high;
    size_t runs;
    const char *scope;
};

static struct point point_of(const struct benchmark *benchmark, const struct metric *metric)
{
    struct summary s;
    const char *scope = benchmark_read(benchmark, metric, &s).scope.text;
    bool bounded = !isnan(s.median_low);
    /* A harness that chooses its own number of iterations takes as long however fast its code is. */
    const struct run *run = benchmark_example(benchmark);
    bool is_charted = metric->rank != RANK_DETAIL && !metric_says_nothing(metric, run);
    return (struct point){s.median, bounded ? s.median_low : s.min, bounded ? s.median_high : s.max,
                          is_charted ? s.count : 0, scope};
}

static void add_action_entries(json_t *entries, const struct benchmark *benchmark, const metric_list *metrics)
{
    VEC_EACH (metric, metrics) {
        struct point point = point_of(benchmark, metric);
        if (!point.runs || metric->higher_is_better)
            continue;
        char *name = xformat("%s: %s", benchmark->name, metric->label);
        json_t *entry = json_pack("{so so sf}", "name", json_text(name), "unit", json_text(metric->unit),
                                  "value", point.value);
        free(name);
        if (point.runs > 1)
            json_put(entry, "range", json_sprintf("± %.0f", (point.high - point.low) / 2));
        char *extra = xformat("median of %zu%s%s", point.runs, *point.scope ? "; " : "", point.scope);
        json_put(entry, "extra", json_text(extra));
        free(extra);
        json_array_append_new(entries, entry);
    }
}

bool export_github_action(const struct export_request *request, FILE *out, struct error *err)
{
    const char *why_no_rates = "higher is better, and the action would take a rise for a regression";
    return print_and_free(collect(request, json_array(), add_action_entries, why_no_rates, err), out);
}

/* Bencher names a measure by a slug. Its built-in "latency" is in nanoseconds. */
static char *measure_name(const struct metric *metric, struct string_pool *slugs)
{
    char *slug = xstrdup(text_equal(metric->key, METRIC_WALL) ? "latency" : metric->key);
    for (char *c = slug; (c = strpbrk(c, "._ ")); c++)
        *c = '-';
    char *name = bencher_name(slug, slugs);
    free(slug);
    return name;
}

static void add_bencher_entry(json_t *entries, const struct benchmark *benchmark, const metric_list *metrics)
{
    json_t *measures = json_object();
    struct string_pool slugs = {0};
    VEC_EACH (metric, metrics) {
        struct point point = point_of(benchmark, metric);
        char *name = measure_name(metric, &slugs);
        if (point.runs)
            json_put(measures, name,
                     json_pack("{sf sf sf}", "value", point.value, "lower_value", point.low, "upper_value",
                               point.high));
        free(name);
    }
    string_pool_free(&slugs);
    json_put(entries, benchmark->name, measures);
}

/* Takes over `entries`. */
static json_t *with_fitted_names(json_t *entries)
{
    json_t *fitted = json_object(), *measures;
    struct string_pool slugs = {0};
    const char *whole;
    json_object_foreach (entries, whole, measures) {
        char *name = bencher_name(whole, &slugs);
        json_object_set(fitted, name, measures);
        free(name);
    }
    string_pool_free(&slugs);
    json_decref(entries);
    return fitted;
}

bool export_bencher(const struct export_request *request, FILE *out, struct error *err)
{
    json_t *entries = collect(request, json_object(), add_bencher_entry, NULL, err);
    return entries && print_and_free(with_fitted_names(entries), out);
}
