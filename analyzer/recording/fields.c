/* From decoded values to the model's. */
#include "analyzer/recording/fields.h"

#include "common/base/text.h"
#include "common/wire/reading.h"

#include <math.h>
#include <sys/wait.h>

char *pooled_from_wire(struct string_pool *texts, const wire_value *value)
{
    size_t size;
    const char *bytes = wire_as_bytes(value, &size);
    return bytes ? (char *)string_pool_text(texts, string_pool_add(texts, bytes, size)) : NULL;
}

const char *text_from_wire(struct run *run, const wire_value *map, const char *key, const char *fallback)
{
    const char *text = pooled_from_wire(&run->texts, wire_get(map, key));
    return text ? text : fallback;
}

string_list texts_from_wire(struct run *run, const wire_value *array)
{
    string_list texts = {xcalloc(wire_count(array) + 1, sizeof(char *))};
    VEC_PUSH(&run->arrays, texts.items);
    for (size_t i = 0; i < wire_count(array); i++)
        texts.count += (texts.items[texts.count] = pooled_from_wire(&run->texts, wire_at(array, i))) != NULL;
    return texts;
}

static const char *utf8_from_wire(struct run *run, const wire_value *value)
{
    size_t size;
    const char *bytes = wire_as_bytes(value, &size);
    size_t ascii = 0;
    while (bytes && ascii < size && (signed char)bytes[ascii] > 0)
        ascii++;
    if (!bytes || ascii == size)
        return pooled_from_wire(&run->texts, value);
    struct buffer text = {0};
    text_append_utf8(&text, bytes, size);
    return string_pool_take(&run->texts, buffer_take(&text));
}

static struct property property_from_wire(struct run *run, const char *key, const wire_value *value)
{
    double number;
    switch (value->type) {
    case MSGPACK_OBJECT_STR:
    case MSGPACK_OBJECT_BIN:
        return (struct property){key, PROPERTY_TEXT, .text = utf8_from_wire(run, value)};
    case MSGPACK_OBJECT_ARRAY:
        return (struct property){key, PROPERTY_TEXTS, .texts = texts_from_wire(run, value).items};
    case MSGPACK_OBJECT_BOOLEAN:
        return (struct property){key, PROPERTY_BOOLEAN, .flag = value->via.boolean};
    default:
        if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
            (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX))
            return (struct property){key, PROPERTY_INTEGER, .integer = value->via.i64};
        if (wire_as_double(value, &number) && isfinite(number))
            return (struct property){key, PROPERTY_REAL, .real = number};
        return (struct property){key, PROPERTY_NULL};
    }
}

void properties_from_wire(struct run *run, const wire_value *map, property_list *list)
{
    /* Equal keys are one text of the run's, so a map of any size is read in linear time. */
    struct int_map places = {0};
    VEC_EACH (property, list)
        *int_map_slot(&places, (uintptr_t)property->key) = (uint64_t)(property - list->items) + 1;
    for (size_t i = 0; i < wire_member_count(map); i++) {
        const msgpack_object_kv *member = &map->via.map.ptr[i];
        const char *key = utf8_from_wire(run, &member->key);
        if (!key || member->val.type == MSGPACK_OBJECT_MAP)
            continue;
        uint64_t *place = int_map_slot(&places, (uintptr_t)key);
        if (!*place) {
            VEC_PUSH(list, {key});
            *place = list->count;
        }
        list->items[*place - 1] = property_from_wire(run, key, &member->val);
    }
    int_map_free(&places);
}

void reasons_from_wire(struct run *run, const wire_value *record, property_list *unavailable)
{
    properties_from_wire(run, wire_get(record, "unavailable"), unavailable);
    VEC_EACH (reason, unavailable)
        if (reason->kind != PROPERTY_TEXT)
            *reason = (struct property){reason->key, PROPERTY_TEXT, .text = "no reason is on record"};
}

void counters_from_wire(struct run *run, const wire_value *values, counter_list *counters,
                        property_list *unavailable)
{
    counters->count = 0;
    for (size_t i = 0; i < wire_member_count(values); i++) {
        const wire_value *stored = &values->via.map.ptr[i].val;
        struct reading times = {.enabled_ns = wire_u64(stored, "enabled_ns", 0),
                                .running_ns = wire_u64(stored, "running_ns", 0)};
        struct counter counter = {pooled_from_wire(&run->texts, &values->via.map.ptr[i].key),
                                  wire_u64(stored, "value", UNMEASURED), reading_share(&times),
                                  wire_bool(stored, "user_only")};
        /* A `settled` record has the share in place of the times. */
        wire_as_double(wire_get(stored, "running_share"), &counter.running_share);
        counter.cores = text_from_wire(run, stored, "cores", NULL);
        counter.unit = text_from_wire(run, stored, "unit", NULL);
        counter.scaled =
            counter.running_share < 1 && (!counter.cores || wire_bool(stored, "scaled") ||
                                          counter.value != wire_u64(stored, "raw", counter.value));
        if (!wire_as_double(wire_get(stored, "scale"), &counter.scale) || !isnormal(counter.scale))
            counter.scale = 1;
        if (!counter.name)
            continue;
        VEC_PUSH(counters, counter);
        if (counter.value == UNMEASURED)
            unavailable_note(unavailable, counter.name,
                             text_from_wire(run, stored, "reason", "it was not counted"));
    }
}

struct usage usage_from_wire(const wire_value *map)
{
    struct usage usage;
    for (int field = 0; field < USAGE_FIELDS; field++)
        usage.of[field] = wire_u64(map, usage_key(field), UNMEASURED);
    return usage;
}

struct exit_status exit_from_status(uint64_t status)
{
    if (status == UNMEASURED)
        return (struct exit_status){-1, -1};
    int bits = (int)(status & 0xffff);
    return WIFSIGNALED(bits) ? (struct exit_status){-1, WTERMSIG(bits)}
                             : (struct exit_status){WEXITSTATUS(bits), -1};
}

struct object object_from_wire(struct string_pool *texts, const wire_value *record)
{
    char *path = pooled_from_wire(texts, wire_get(record, "path"));
    return (struct object){path ? path : "", pooled_from_wire(texts, wire_get(record, "build_id")),
                           wire_u64(record, "size_bytes", UNMEASURED),
                           wire_u64(record, "mtime_ns", UNMEASURED), wire_bool(record, "setuid")};
}
