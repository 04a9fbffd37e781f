/* Builds the JSON of a comparison. */
#include "analyzer/render/json/comparison.h"

#include "analyzer/compare/advice.h"
#include "analyzer/compare/gate.h"
#include "analyzer/compare/wording.h"
#include "analyzer/render/json/jobs.h"
#include "analyzer/render/json/run.h"
#include "analyzer/render/json/values.h"

#include <math.h>

static json_t *interval_json(double low, double high)
{
    return isfinite(low) && isfinite(high) ? json_pack("[ff]", low, high) : json_null();
}

static json_t *change_json(const struct metric_change *row)
{
    const struct change *c = &row->change;
    json_t *object = json_object();
    if (c->base.count) {
        json_put(object, "base", json_amount(c->base.median));
        json_put(object, "head", json_amount(c->head.median));
        json_put(object, "delta", json_amount(c->delta));
    }
    json_put(object, "ratio", json_finite(c->ratio));
    json_put(object, "interval", interval_json(c->ratio_low, c->ratio_high));
    json_put(object, "verdict", json_string(verdict_name(c->verdict)));
    json_put(object, "more_runs", c->more_runs ? json_figure(c->more_runs) : json_null());
    json_put(object, "exceeded", json_boolean(row->exceeded));
    json_put(object, "undecided", json_boolean(row->undecided));
    if (row->set_aside)
        json_put(object, "not_judged", json_text(row->set_aside));
    json_put(object, "unit", json_text(row->metric->unit));
    json_put(object, "higher_is_better", json_boolean(row->metric->higher_is_better));
    json_put(object, "scope", json_text(*row->scope.text ? row->scope.text : NULL));
    if (row->benchmarks)
        json_put(object, "benchmarks", json_figure(row->benchmarks));
    return object;
}

static void put_metrics(json_t *object, const struct pairing *pairing)
{
    json_t *metrics = json_object(), *unavailable = json_object();
    VEC_EACH (row, &pairing->metrics) {
        if (row->missing)
            json_put(unavailable, row->metric->key, json_text(row->missing));
        else
            json_put(metrics, row->metric->key, change_json(row));
    }
    if (pairing->why.times_missing)
        json_put(unavailable, "functions.delta_ns", json_text(pairing->why.times_missing));
    if (pairing->why.sizes_missing)
        json_put(unavailable, "functions.delta_bytes", json_text(pairing->why.sizes_missing));
    if (pairing->why.memory_missing)
        json_put(unavailable, "causes.allocation", json_text(pairing->why.memory_missing));
    json_put(object, "metrics", metrics);
    json_put(object, "unavailable", unavailable);
}

static json_t *side_json(const struct benchmark *side)
{
    return json_pack("{so so so so so so}", "name", json_text(side->name), "command",
                     json_texts(&benchmark_example(side)->command), "runs", json_figure(side->timed.count),
                     "profiled", json_figure(side->profiled.count), "failed", json_figure(side->failed.count),
                     "incomplete", json_figure(side->incomplete.count));
}

/* An iteration of a harness may take less than a nanosecond. */
static json_t *estimate_json(double ns)
{
    return json_amount(fabs(ns) < 1000 ? round(ns * 1000) / 1000 : round(ns));
}

static json_t *instructions_json(const struct function_change *function)
{
    json_t *pairs = json_array();
    VEC_EACH (pair, &function->instructions)
        json_array_append_new(
            pairs, json_pack("{so so so so sb}", "base", json_text(pair->base), "head", json_text(pair->head),
                             "base_ns", estimate_json(pair->base ? pair->base_ns : NAN), "head_ns",
                             estimate_json(pair->head ? pair->head_ns : NAN), "differs", pair->differs));
    return pairs;
}

static json_t *function_json(const struct function_change *function)
{
    static const char *const presences[] = {"both", "added", "removed"};
    json_t *object = json_object();
    json_put(object, "name", json_text(function->name));
    json_put(object, "old_name", json_text(function->old_name));
    json_put(object, "object", json_text(function->object));
    json_put(object, "presence", json_string(presences[function->presence]));
    json_put(object, "base_ns", estimate_json(function->base_ns));
    json_put(object, "head_ns", estimate_json(function->head_ns));
    json_put(object, "delta_ns", estimate_json(function->delta_ns));
    json_put(object, "noise_ns", estimate_json(function->noise_ns));
    json_put(object, "time_changed", json_boolean(function->time_changed));
    if (function->head_count != function->base_count) {
        json_put(object, "base_instructions", json_amount(function->base_count));
        json_put(object, "head_instructions", json_amount(function->head_count));
        json_put(object, "delta_instructions", json_amount(function->head_count - function->base_count));
    }
    json_put(object, "base_bytes", json_amount(function->base_bytes));
    json_put(object, "head_bytes", json_amount(function->head_bytes));
    json_put(object, "delta_bytes", json_amount(function->delta_bytes));
    json_put(object, "caller", json_text(function->caller));
    json_put(object, "pulled_in_by", json_texts(&function->pulled_in_by));
    json_put(object, "instructions", instructions_json(function));
    return object;
}

static json_t *cause_json(const struct cause *cause)
{
    json_t *object = json_object();
    json_put(object, "kind", json_string(cause->kind));
    json_put(object, "subject", json_text(cause->subject));
    json_put(object, "text", json_text(cause->text));
    json_put(object, "delta_ns", estimate_json(cause->delta_ns));
    json_put(object, "delta_bytes", json_amount(round(cause->delta_bytes)));
    json_put(object, "file", json_text(cause->file));
    json_put(object, "line", cause->line ? json_integer(cause->line) : json_null());
    json_put(object, "through", json_text(cause->through));
    json_put(object, "diff", json_text(cause->diff));
    return object;
}

static void put_why(json_t *object, const struct why *why)
{
    json_t *causes = json_array(), *functions = json_array(), *parts = json_object();
    VEC_EACH (cause, &why->causes)
        json_array_append_new(causes, cause_json(cause));
    VEC_EACH (function, &why->functions)
        json_array_append_new(functions, function_json(function));
    VEC_EACH (part, &why->parts)
        json_put(parts, part->key, estimate_json(part->delta_ns));
    json_put(object, "causes", causes);
    json_put(object, "causes_explain", json_text(why->explained_metric));
    json_put(object, "causes_rest_ns", estimate_json(why->explained_metric ? why->unexplained_ns : NAN));
    json_put(object, "functions", functions);
    json_put(object, "wall_delta_ns", parts);
}

json_t *pairing_findings_json(const struct pairing *pairing)
{
    json_t *object = json_object(), *environment = json_array();
    char *headline = pairing_headline(pairing);
    json_put(object, "name", json_text(pairing->head->name));
    json_put(object, "summary", json_text(headline));
    free(headline);
    const struct metric_change *time = pairing_time(pairing);
    json_put(object, "time_metric", json_text(time ? time->metric->key : NULL));
    json_put(object, "iteration_of",
             json_text(pairing->iteration.result ? pairing->iteration.result->key : NULL));
    char *advice = pairing_advice(pairing);
    json_put(object, "advice", json_text(advice));
    free(advice);
    json_put(object, "base", side_json(pairing->base));
    json_put(object, "head", side_json(pairing->head));
    json_put(object, "interleaved", json_boolean(pairing->rounds));
    json_put(object, "warnings", json_texts(&pairing->warnings));
    put_why(object, &pairing->why);
    json_put(object, "jobs", job_changes_to_json(&pairing->jobs));
    VEC_EACH (condition, &pairing->conditions)
        json_array_append_new(environment, json_pack("{so so so}", "key", json_text(condition->key), "base",
                                                     property_to_json(&condition->base), "head",
                                                     property_to_json(&condition->head)));
    json_put(object, "environment", environment);
    return object;
}

static json_t *gate_json(const struct gate *gate)
{
    if (gate->outcome == GATE_NONE)
        return json_null();
    return json_pack("{ss so so}", "outcome", gate_outcome_name(gate->outcome), "breaches",
                     json_texts(&gate->breaches), "unchecked", json_texts(&gate->unchecked));
}

json_t *comparison_totals_json(const struct comparison *comparison)
{
    json_t *means = json_object(), *only_base = json_array(), *only_head = json_array();
    VEC_EACH (row, &comparison->means)
        json_put(means, row->metric->key, change_json(row));
    VEC_EACH (benchmark, &comparison->only_base)
        json_array_append_new(only_base, json_text((*benchmark)->name));
    VEC_EACH (benchmark, &comparison->only_head)
        json_array_append_new(only_head, json_text((*benchmark)->name));
    return json_pack("{si sf sf so so so so so so}", "schema", JSON_SCHEMA, "confidence",
                     comparison->confidence, "margin", comparison->margin, "warnings",
                     json_texts(&comparison->warnings), "unjudged", json_texts(&comparison->gate.unjudged),
                     "gate", gate_json(&comparison->gate), "geometric_mean", means, "only_in_base", only_base,
                     "only_in_head", only_head);
}

json_t *comparison_json(const struct comparison *comparison)
{
    json_t *object = comparison_totals_json(comparison), *benchmarks = json_array();
    VEC_EACH (pairing, &comparison->pairings) {
        json_t *benchmark = pairing_findings_json(pairing);
        put_metrics(benchmark, pairing);
        json_array_append_new(benchmarks, benchmark);
    }
    json_put(object, "benchmarks", benchmarks);
    return object;
}
