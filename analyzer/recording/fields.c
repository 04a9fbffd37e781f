/* From decoded values to the model's. */
#include "analyzer/recording/fields.h"

#include "analyzer/recording/json.h"
#include "common/wire/reading.h"

#include <sys/wait.h>

struct usage usage_from_wire(const wire_value *map)
{
    struct usage usage;
    for (int field = 0; field < USAGE_FIELDS; field++)
        usage.of[field] = wire_u64(map, usage_key(field), UNMEASURED);
    return usage;
}

struct exit_status exit_from_wire(const wire_value *status)
{
    uint64_t number;
    if (!wire_as_u64(status, &number))
        return (struct exit_status){-1, -1};
    int bits = (int)(number & 0xffff);
    return WIFSIGNALED(bits) ? (struct exit_status){-1, WTERMSIG(bits)}
                             : (struct exit_status){WEXITSTATUS(bits), -1};
}

void unavailable_note(json_t **unavailable, const char *key, const char *reason)
{
    if (!*unavailable)
        *unavailable = json_object();
    if (!json_object_get(*unavailable, key))
        json_put(*unavailable, key, json_text(reason));
}

void unavailable_from_wire(json_t **unavailable, const wire_value *record)
{
    char *key = wire_string(record, "key");
    char *reason = wire_string(record, "reason");
    if (key && reason)
        unavailable_note(unavailable, key, reason);
    free(key);
    free(reason);
}

void counters_from_wire(const wire_value *values, counter_list *counters, json_t **unavailable)
{
    counter_list_free(counters);
    for (size_t i = 0; i < wire_member_count(values); i++) {
        const wire_value *stored = &values->via.map.ptr[i].val;
        struct reading times = {.enabled_ns = wire_u64(stored, "enabled_ns", 0),
                                .running_ns = wire_u64(stored, "running_ns", 0)};
        struct counter counter = {wire_as_string(&values->via.map.ptr[i].key),
                                  wire_u64(stored, "value", UNMEASURED), reading_share(&times),
                                  wire_bool(stored, "user_only")};
        if (!counter.name)
            continue;
        VEC_PUSH(counters, counter);
        char *reason = wire_string(stored, "reason");
        if (counter.value == UNMEASURED)
            unavailable_note(unavailable, counter.name, reason ? reason : "it was not counted");
        free(reason);
    }
}

void members_from_wire(json_t **object, const wire_value *record)
{
    static const char *const placing[] = {"type", "t", "pid", "crc"};
    json_t *members = json_from_wire(record);
    for (size_t i = 0; i < COUNT_OF(placing); i++)
        json_object_del(members, placing[i]);
    if (!*object)
        *object = json_object();
    json_object_update_recursive(*object, members);
    json_decref(members);
}
