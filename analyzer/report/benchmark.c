/* All that the page shows of one benchmark. */
#include "analyzer/report/parts.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <math.h>

/* The timed run nearest the median wall time, whose processes and counters stand for the others'. */
static const struct run *typical_run(const struct benchmark *benchmark, const metric_list *metrics)
{
    const struct metric *wall = metric_find(metrics, METRIC_WALL);
    if (benchmark->timed.count == 0 || !wall)
        return benchmark->runs.items[benchmark->runs.count - 1];
    double median = benchmark_summary(benchmark, wall).median;
    const struct run *nearest = benchmark->timed.items[0];
    VEC_EACH (run, &benchmark->timed)
        if (fabs(metric_read(wall, *run).number - median) < fabs(metric_read(wall, nearest).number - median))
            nearest = *run;
    return nearest;
}

/* The patterns of a selection would name the harness, which stays off the page. */
static json_t *scope_json(struct metric_scope scope)
{
    struct buffer text = {0};
    scope_remark(&text, scope.method);
    scope_remark(&text, text_equal(scope.text, scope.method) ? "" : "selected processes");
    json_t *json = json_text(buffer_text(&text));
    buffer_free(&text);
    return json;
}

static json_t *metric_json(const struct benchmark *benchmark, const struct metric *metric,
                           const struct run *typical)
{
    number_list values = benchmark_values(benchmark, metric);
    struct summary summary;
    struct metric_value value = benchmark_read(benchmark, metric, &summary);
    if (!benchmark->timed.count)
        value = metric_read(metric, typical);
    json_t *json = json_object(), *measured = json_array();
    VEC_EACH (number, &values)
        if (metric->rank != RANK_DETAIL && isfinite(*number))
            json_array_append_new(measured, json_real(*number));
    VEC_FREE(&values);
    json_put(json, "key", json_text(metric->key));
    json_put(json, "label", json_text(metric->label));
    json_put(json, "unit", json_text(metric->unit));
    if (metric->rank == RANK_HEADLINE)
        json_put(json, "column", json_text(metric->column ? metric->column : metric->label));
    json_put(json, "headline",
             json_boolean(metric->rank == RANK_HEADLINE || text_equal(metric->key, METRIC_CPU)));
    json_put(json, "values", measured);
    json_put(json, "typical", json_finite(value.number));
    json_put(json, "median", json_finite(summary.median));
    json_put(json, "min", json_finite(summary.min));
    json_put(json, "max", json_finite(summary.max));
    json_put(json, "missing", json_text(value.reason));
    json_put(json, "scope", scope_json(value.scope));
    return json;
}

json_t *report_benchmark(const struct report_context *context, const struct benchmark *benchmark,
                         const metric_list *metrics)
{
    const struct run *typical = typical_run(benchmark, metrics);
    json_t *json = json_object(), *rows = json_array(), *warnings = json_array();
    VEC_EACH (metric, metrics)
        json_array_append_new(rows, metric_json(benchmark, metric, typical));
    /* If no profiled run succeeded, the profile of one that crashed or timed out is still worth seeing. */
    run_list sampled = benchmark->profiled.count ? benchmark->profiled : (run_list){&typical, 1};
    json_t *profiles = json_array();
    struct profile *profile = report_profiles(context, &sampled, profiles, warnings);
    const struct run *sealed = benchmark->profiled.count > 0 ? benchmark->profiled.items[0] : typical;

    json_put(json, "name", json_text(benchmark->name));
    json_put(json, "subject", report_subject(context->symbols, sealed));
    json_put(json, "unix_ms", json_figure(benchmark->runs.items[0]->started_unix_ns / NS_PER_MS));
    json_put(json, "timed", json_figure(benchmark->timed.count));
    json_put(json, "failed", json_figure(benchmark->failed.count));
    json_put(json, "incomplete", json_figure(benchmark->incomplete.count));
    json_put(json, "warnings", warnings);
    json_put(json, "metrics", rows);
    json_put(json, "run", report_run(context, typical));
    json_put(json, "profiles", profiles);
    json_put(json, "objects", report_sizes(context, sealed, profile));
    json_put(json, "history", json_array());
    profile_free(profile);
    return json;
}
