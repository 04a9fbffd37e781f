/* Decodes the `reported` record. */
#include "analyzer/recording/reported_record.h"

#include "analyzer/recording/fields.h"

#include <math.h>
#include <string.h>

static void add_result(struct reported *reported, struct string_pool *texts, const wire_value *map)
{
    size_t size;
    const char *bytes = wire_as_bytes(wire_get(map, "name"), &size);
    if (!bytes || string_pool_add(&reported->names, bytes, strnlen(bytes, size)) < reported->results.count)
        return;
    struct reported_result result = {
        .name = string_pool_text(&reported->names, (uint32_t)reported->results.count),
        .unit = pooled_from_wire(texts, wire_get(map, "unit")) ?: "",
        .reason = pooled_from_wire(texts, wire_get(map, "reason")),
        .skipped = wire_bool(map, "skipped"),
        .higher_is_better = wire_bool(map, "higher_is_better"),
        .judged = wire_bool(map, "judged"),
        .frame = pooled_from_wire(texts, wire_get(map, "frame")),
        .begin_t = wire_u64(map, "t", 0),
        .end_t = wire_u64(map, "end_t", 0),
    };
    if (!wire_as_double(wire_get(map, "value"), &result.value))
        result.value = NAN;
    reported->self_timed |= result.judged;
    VEC_PUSH(&reported->results, result);
}

void reported_decode(struct reported *reported, struct string_pool *texts, const wire_value *record)
{
    const wire_value *results = wire_get(record, "results");
    reported->harness = pooled_from_wire(texts, wire_get(record, "harness")) ?: "";
    reported->problem = pooled_from_wire(texts, wire_get(record, "problem"));
    if (!wire_as_double(wire_get(record, "iterations"), &reported->iterations))
        reported->iterations = 0;
    reported->self_timed |= reported->problem != NULL;
    for (size_t i = 0; i < wire_count(results); i++)
        add_result(reported, texts, wire_at(results, i));
}
