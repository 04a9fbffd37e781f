/* Reads the values that several kinds of record share. */
#pragma once

#include "analyzer/recording/model.h"

/* Every field is UNMEASURED if the map is absent. */
struct usage usage_from_wire(const wire_value *map);

/* From a status as wait gives it, which may be absent. */
struct exit_status exit_from_wire(const wire_value *status);

/* Replaces `counters` by a `values` map, and notes the reason of each that has no value. */
void counters_from_wire(const wire_value *values, counter_list *counters, json_t **unavailable);

/* Notes a reason, unless there is one already. `*unavailable` may be NULL. */
void unavailable_note(json_t **unavailable, const char *key, const char *reason);
void unavailable_from_wire(json_t **unavailable, const wire_value *record);

/* Adds the members of a map, but for those that place a record, to `*object`, which may be NULL. */
void members_from_wire(json_t **object, const wire_value *record);
