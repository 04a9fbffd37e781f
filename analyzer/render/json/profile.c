/* Builds the JSON of `top`, `annotate`, and the profile in `show`. */
#include "analyzer/render/json/profile.h"

#include "analyzer/symbols/owner.h"

#include <inttypes.h>

static void put_figure(json_t *object, const char *key, uint64_t figure)
{
    json_object_set_new(object, key, json_figure(figure));
}

static void put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_text(text));
}

static void put_stream(json_t *object, const struct stream *stream)
{
    put_figure(object, "samples", stream->all.samples);
    put_figure(object, "lost", stream->lost);
    for (size_t i = 0; i < STACK_FLAWS; i++)
        put_figure(object, stack_flaws[i].key, stream->flawed[i]);
    put_figure(object, "throttled", stream->throttled);
    put_figure(object, "throttled_ns", stream->throttled ? stream->throttled_ns : 0);
    put_text(object, "kind", stream_kinds[stream->kind].name);
    put_text(object, "event", stream->event);
    put_text(object, "unit", weight_units[stream->unit].name);
    put_figure(object, "weight", stream->all.weight);
    put_figure(object, "sampled_ns", stream->unit == WEIGHT_NS ? stream->all.weight : UNMEASURED);
    put_figure(object, "unsampled_ns", stream->unsampled_ns);
    json_object_set_new(object, "notes", json_texts(&stream->notes));
    json_t *unavailable = json_object();
    if (stream->unit != WEIGHT_NS)
        put_text(unavailable, "sampled_ns", "the event that was sampled is not a clock");
    if (stream->unsampled_ns == UNMEASURED)
        put_text(unavailable, "unsampled_ns", "there is no CPU time to compare these samples with");
    if (stream->throttled && stream->throttled_ns == UNMEASURED)
        put_text(unavailable, "throttled_ns", "the recorder did not time the pauses");
    json_object_set_new(object, "unavailable", unavailable);
}

static json_t *stream_to_json(const struct run *run, const struct stored_stream *stored)
{
    struct stream stream = stream_read(run, stored, NULL, NULL);
    json_t *object = json_object();
    put_stream(object, &stream);
    put_text(object, "source", stored->source);
    put_figure(object, "rate_hz", stored->rate_hz);
    stream_free(&stream);
    return object;
}

json_t *sampling_to_json(const struct run *run)
{
    const struct stored_stream *first = run_stream(run, &(struct stream_query){0});
    if (!first)
        return json_null();
    json_t *object = stream_to_json(run, first), *others = json_array();
    VEC_EACH (stored, &run->profile.streams)
        if (stored != first && stored->kind < STREAM_KINDS)
            json_array_append_new(others, stream_to_json(run, stored));
    json_object_set_new(object, "others", others);
    return object;
}

json_t *profile_to_json(const struct profile *profile)
{
    json_t *object = json_object();
    put_figure(object, "schema", JSON_SCHEMA);
    put_stream(object, &profile->stream);
    put_figure(object, "runs", profile->run_count);
    return object;
}

static json_t *row_to_json(const struct ranking_row *row, const struct profile *profile)
{
    json_t *object = json_object();
    put_text(object, "name", row->name);
    if (row->object)
        put_text(object, "object", row->object);
    put_figure(object, "self", row->self.samples);
    put_figure(object, "total", row->total.samples);
    put_figure(object, "size_bytes", row->size_bytes);
    json_object_set_new(object, "self_share", json_finite(profile_share(profile, row->self)));
    json_object_set_new(object, "total_share", json_finite(profile_share(profile, row->total)));
    put_figure(object, "self_weight", row->self.weight);
    put_figure(object, "total_weight", row->total.weight);
    put_figure(object, "self_ns", profile->stream.unit == WEIGHT_NS ? row->self.weight : UNMEASURED);
    put_figure(object, "total_ns", profile->stream.unit == WEIGHT_NS ? row->total.weight : UNMEASURED);
    if (row->function) {
        json_object_set_new(object, "inlined", json_boolean(row->function->inlined));
        put_text(object, "short_name", row->function->short_name);
        put_text(object, "identity", row->function->identity);
        put_text(object, "language", row->function->language);
        put_text(object, "owner", code_owner_name(row->function->owner));
    }
    if (row->file)
        put_text(object, "file", row->file);
    const struct {
        const char *key;
        uint32_t number;
    } numbers[] = {{"line", row->line}, {"pid", row->pid}, {"tid", row->tid}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].number)
            put_figure(object, numbers[i].key, numbers[i].number);
    return object;
}

json_t *ranking_to_json(const struct ranking *ranking, const struct profile *profile, size_t limit)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < ranking->rows.count && i < limit; i++)
        json_array_append_new(rows, row_to_json(&ranking->rows.items[i], profile));
    return rows;
}

json_t *difference_to_json(const struct profile_difference *difference)
{
    json_t *functions = json_array();
    VEC_EACH (change, &difference->functions) {
        const struct function *function = change->function;
        json_array_append_new(
            functions,
            json_pack("{so so so so sf sf sf sf sf sf}", "name", json_text(function->name), "short_name",
                      json_text(function->short_name), "file", json_text(function->file), "line",
                      json_figure(function->line ? function->line : UNMEASURED), "base_weight",
                      change->self[0], "head_weight", change->self[1], "delta_weight",
                      change->self[1] - change->self[0], "noise_weight", change->noise, "base_total_weight",
                      change->total[0], "head_total_weight", change->total[1]));
    }
    const struct stream *stream = &difference->profiles[1]->stream;
    return json_pack("{ss so ss sf sf so}", "kind", stream_kinds[stream->kind].name, "event",
                     json_text(stream->event), "unit", weight_units[stream->unit].name, "base_weight",
                     difference->weight[0], "head_weight", difference->weight[1], "functions", functions);
}

json_t *coverage_to_json(const struct coverage *coverage)
{
    json_t *hot = json_array(), *cold = json_array(), *unavailable = json_object();
    for (size_t i = 0; i < COUNT_OF(coverage->hot); i++) {
        const struct hot_code *code = &coverage->hot[i];
        bool known = code->size_bytes != UNMEASURED;
        json_array_append_new(hot, json_pack("{sisoso}", "percent", (int)code->percent, "size_bytes",
                                             json_figure(code->size_bytes), "functions",
                                             json_figure(known ? code->functions : UNMEASURED)));
        if (!known)
            put_text(unavailable, "hot", "too few samples are in functions whose size is known");
    }
    VEC_EACH (function, &coverage->cold)
        json_array_append_new(cold, json_pack("{sososo}", "name", json_text(function->name), "object",
                                              json_text(function->object), "size_bytes",
                                              json_figure(function->size_bytes)));
    if (coverage->size_bytes == UNMEASURED)
        put_text(unavailable, "size_bytes", "the benchmark's executables are neither sealed nor still there");
    return json_pack("{sososososo}", "hot", hot, "size_bytes", json_figure(coverage->size_bytes),
                     "cold_bytes", json_figure(coverage->cold_bytes), "cold", cold, "unavailable",
                     unavailable);
}

static json_t *annotation_row_to_json(const struct annotation_row *row)
{
    static const char *const kinds[] = {[ANNOTATION_SOURCE] = "source",
                                        [ANNOTATION_INSTRUCTION] = "instruction",
                                        [ANNOTATION_LINE] = "source",
                                        [ANNOTATION_SKIPPED] = "skipped"};
    json_t *object = json_object();
    put_text(object, "kind", kinds[row->kind]);
    put_figure(object, "self", row->self.samples);
    put_figure(object, "self_weight", row->self.weight);
    if (row->kind == ANNOTATION_LINE) {
        put_figure(object, "total", row->total.samples);
        put_figure(object, "total_weight", row->total.weight);
    }
    if (row->kind == ANNOTATION_SKIPPED) {
        put_figure(object, "count", row->skipped);
        return object;
    }
    if (row->kind == ANNOTATION_INSTRUCTION)
        json_object_set_new(object, "address", json_sprintf("0x%" PRIx64, row->addr));
    put_text(object, "text", row->text);
    put_text(object, "file", row->file);
    put_figure(object, "line", row->line ? row->line : UNMEASURED);
    return object;
}

json_t *annotation_to_json(const struct annotation *annotation, const struct profile *profile, uint32_t index)
{
    struct ranking_row row = function_row(&profile->functions.items[index]);
    row.self = profile->costs[index].self;
    row.total = profile->costs[index].total;
    json_t *object = row_to_json(&row, profile), *rows = json_array();
    VEC_EACH (line, &annotation->rows)
        json_array_append_new(rows, annotation_row_to_json(line));
    json_object_set_new(object, "rows", rows);
    json_object_set_new(object, "notes", json_texts(&annotation->notes));
    json_object_set_new(object, "warnings", json_texts(&annotation->warnings));
    if (annotation->reason)
        json_object_set_new(object, "unavailable", json_pack("{so}", "rows", json_text(annotation->reason)));
    return object;
}
