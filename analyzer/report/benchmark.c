/* All that the page shows of one benchmark. */
#include "analyzer/metrics/reported.h"
#include "analyzer/report/parts.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <math.h>

#define HARNESS_CHOOSES "the harness chooses how much to do"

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

json_t *report_metric_kind(struct page *page, const struct metric *metric, const char *missing,
                           const char *set_aside, struct metric_scope scope)
{
    /* The patterns of a selection would name the harness, which stays off the page. */
    const char *selection = text_equal(scope.text, scope.method) ? "" : "selected processes";
    bool headline = metric->rank == RANK_HEADLINE;
    const char *const parts[] = {metric->key,     metric->unit, missing ?: "",
                                 set_aside ?: "", scope.method, selection};
    struct buffer key = {0}, remark = {0};
    buffer_putc(&key, (char)(metric->rank << 1 | metric->higher_is_better));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_append(&key, parts[i], strlen(parts[i]) + 1);
    json_t *position = page_find_shared(page, &key);
    if (!position) {
        scope_remark(&remark, scope.method);
        scope_remark(&remark, selection);
        json_t *json = json_object();
        json_put(json, "key", json_text(metric->key));
        json_put(json, "label", json_text(metric->label));
        json_put(json, "unit", json_text(metric->unit));
        json_put(json, "column", json_text(!headline || set_aside || metric_is_reported(metric) ? NULL : metric->column ?: metric->label));
        json_put(json, "headline",
                 json_boolean(!set_aside && (headline || text_equal(metric->key, METRIC_CPU))));
        json_put(json, "exact", json_boolean(metric->exact));
        json_put(json, "reported", json_boolean(metric_is_reported(metric)));
        json_put(json, "set_aside", json_text(set_aside));
        json_put(json, "higher_is_better", json_boolean(metric->higher_is_better));
        json_put(json, "missing", json_text(missing));
        json_put(json, "scope", json_text(buffer_text(&remark)));
        position = page_share_as(page, &key, json);
    }
    buffer_free(&key);
    buffer_free(&remark);
    return position;
}

json_t *report_date(const struct run *run)
{
    return run->started_unix_ns == UNMEASURED ? json_null() : json_figure(run->started_unix_ns / NS_PER_MS);
}

/* Its kind, its median, and unless it is a detail its value in each run. NULL if it is another benchmark's.
 */
static json_t *metric_row(struct page *page, const struct benchmark *benchmark, const struct metric *metric,
                          const struct run *typical)
{
    number_list values = {0};
    struct metric_value value =
        metric_read_runs(metric, benchmark->timed.items, benchmark->timed.count, &values);
    value.number = summary_of(values.items, values.count).median;
    if (!benchmark->timed.count)
        value = metric_read(metric, typical);
    json_t *row = NULL;
    if (!metric->member || value.state != VALUE_NOT_APPLICABLE) {
        bool set_aside =
            typical->reported.self_timed && metric_follows_iterations(metric) && !metric->counted;
        row = json_pack(
            "[oo]",
            report_metric_kind(page, metric, value.reason, set_aside ? HARNESS_CHOOSES : NULL, value.scope),
            json_amount(value.number));
        VEC_EACH (number, &values)
            if (metric->rank != RANK_DETAIL && isfinite(*number))
                json_array_append_new(row, json_amount(*number));
    }
    VEC_FREE(&values);
    return row;
}

static bool same_source(const struct run *a, const struct run *b)
{
    bool same = a->recording == b->recording && a->tags.count == b->tags.count;
    VEC_EACH (tag, &a->tags)
        same = same && property_equal(tag, property_find(&b->tags, tag->key));
    return same;
}

/* The files that its runs came from, each with their tags. */
static json_t *sources_json(const run_list *runs)
{
    json_t *sources = json_array();
    VEC_EACH (run, runs)
        if (run == runs->items || !same_source(run[-1], *run))
            json_array_append_new(sources, json_pack("{so so}", "file", json_text((*run)->recording->path),
                                                     "tags", properties_to_json(&(*run)->tags)));
    return sources;
}

json_t *report_benchmark(const struct report_context *context, const struct benchmark *benchmark,
                         const metric_list *metrics)
{
    struct page *page = context->page;
    const struct run *typical = typical_run(benchmark, metrics);
    json_t *json = json_object(), *rows = json_array(), *warnings = json_array();
    VEC_EACH (metric, metrics) {
        json_t *row = metric_row(page, benchmark, metric, typical);
        if (row)
            json_array_append_new(rows, row);
    }
    /* If no profiled run succeeded, the profile of one that crashed or timed out is still worth seeing. */
    run_list sampled = benchmark->profiled.count ? benchmark->profiled : (run_list){&typical, 1};
    json_t *streams = json_array();
    profile_list profiles = report_profiles(context, &sampled, streams, warnings);
    const struct run *sealed = sampled.items[0];

    json_put(json, "name", json_text(benchmark->name));
    json_put(json, "subject", page_share(page, report_subject(context->symbols, sealed)));
    json_put(json, "sources", page_share(page, sources_json(&benchmark->runs)));
    json_put(json, "unix_ms", report_date(benchmark->runs.items[0]));
    json_put(json, "timed", json_figure(benchmark->timed.count));
    json_put(json, "failed", json_figure(benchmark->failed.count));
    json_put(json, "incomplete", json_figure(benchmark->incomplete.count));
    json_put(json, "warnings", warnings);
    json_put(json, "metrics", rows);
    json_put(json, "run", report_run(context, typical));
    json_put(json, "profiles", streams);
    struct profile *const *heat = report_heat_profile(&profiles);
    json_put(json, "heat_profile", heat ? json_integer(heat - profiles.items) : json_null());
    json_put(json, "objects", report_sizes(context, sealed, &profiles));
    VEC_FREE_ALL(&profiles, profile_free);
    return json;
}
