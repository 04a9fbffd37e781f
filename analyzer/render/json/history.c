/* Each change is under its benchmark, and again in a finding with the others of its commit. */
#include "analyzer/render/json/history.h"

static json_t *commit_id(const struct history_point *point)
{
    return json_text(point->commit ? point->commit->id : NULL);
}

static json_t *point_json(const struct history_point *point)
{
    return json_pack("{so so so so so so}", "commit", commit_id(point), "subject",
                     json_text(point->commit ? point->commit->subject : NULL), "started_unix_ns",
                     json_figure(point->unix_ns), "file", json_text(point->path), "machine",
                     json_text(*point->machine ? point->machine : NULL), "software",
                     json_text(*point->software ? point->software : NULL));
}

json_t *history_change_to_json(const struct history_change *change)
{
    bool judged = change->kind == CHANGE_STEP || change->kind == CHANGE_DRIFT;
    const char *verdict = history_change_is_worse(change) ? "worse" : "better";
    const struct history_metric *metric = change->track->metric;
    json_t *json = json_pack(
        "{so so so ss so so so so}", "metric", json_text(metric->key), "commit",
        commit_id(change->first->point), "ratio", json_finite(change->after / change->before), "kind",
        history_change_name(change->kind), "verdict", json_text(judged ? verdict : NULL), "before",
        json_finite(change->before), "after", json_finite(change->after), "unit", json_text(metric->unit));
    json_put(json, "file", json_text(change->first->point->path));
    json_put(json, "started_unix_ns", json_figure(change->first->point->unix_ns));
    json_put(json, "range",
             json_pack("[oo]", commit_id(change->old_end->point), commit_id(change->new_end->point)));
    return json;
}

static json_t *points_json(const struct history_benchmark *benchmark)
{
    json_t *points = json_array();
    VEC_EACH (point, &benchmark->points) {
        json_t *json = point_json(point);
        json_put(json, "runs", json_figure(point->runs.count));
        json_put(json, "failed", json_figure(point->failed));
        json_put(json, "metrics", json_object());
        json_array_append_new(points, json);
    }
    VEC_EACH (track, &benchmark->tracks) {
        VEC_EACH (figure, &track->figures) {
            json_t *point = json_array_get(points, (size_t)(figure->point - benchmark->points.items));
            json_put(json_object_get(point, "metrics"), track->metric->key, json_amount(figure->median));
        }
    }
    return points;
}

static json_t *benchmark_json(const struct history_benchmark *benchmark, bool with_points)
{
    json_t *changes = json_array(), *unconfirmed = json_array();
    VEC_EACH (change, &benchmark->changes)
        json_array_append_new(changes, history_change_to_json(change));
    VEC_EACH (track, &benchmark->tracks)
        if (track->unconfirmed)
            json_array_append_new(unconfirmed, json_text(track->metric->key));
    size_t failed = 0;
    VEC_EACH (point, &benchmark->points)
        failed += !point->runs.count;
    return json_pack("{so so so so so so*}", "name", json_text(benchmark->name), "changes", changes,
                     "unconfirmed", unconfirmed, "measured_points",
                     json_figure(benchmark->points.count - failed), "failed_points", json_figure(failed),
                     "points", with_points ? points_json(benchmark) : NULL);
}

static json_t *finding_json(const struct history_finding *finding)
{
    const struct history_change *largest = finding->changes.items[0];
    json_t *json = point_json(largest->first->point), *changes = json_array();
    VEC_EACH (change, &finding->changes)
        json_array_append_new(changes,
                              json_pack("{so so so}", "benchmark", json_text((*change)->benchmark->name),
                                        "metric", json_text((*change)->track->metric->key), "ratio",
                                        json_finite((*change)->after / (*change)->before)));
    json_put(json, "kind", json_text(history_change_name(largest->kind)));
    json_put(json, "range", json_pack("[oo]", commit_id(finding->old_end), commit_id(finding->new_end)));
    json_put(json, "previous", point_json(largest->previous->point));
    json_put(json, "changes", changes);
    return json;
}

json_t *history_to_json(const struct history *history, bool with_points)
{
    json_t *benchmarks = json_array(), *findings = json_array();
    VEC_EACH (benchmark, &history->benchmarks)
        json_array_append_new(benchmarks, benchmark_json(benchmark, with_points));
    VEC_EACH (finding, &history->findings)
        json_array_append_new(findings, finding_json(finding));
    return json_pack("{si ss so so so}", "schema", JSON_SCHEMA, "order",
                     history->by_commit ? "commit" : "time", "findings", findings, "benchmarks", benchmarks,
                     "warnings", json_texts(&history->warnings));
}
