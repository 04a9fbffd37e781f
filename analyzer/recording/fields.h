/* Decodes the values that several types of record share. What the results point to is kept by the run. */
#pragma once

#include "analyzer/recording/model.h"

/* A text of the record, as it is stored, or else `fallback`. */
const char *text_from_wire(struct run *run, const wire_value *map, const char *key, const char *fallback);

/* The texts of an array, followed by a NULL that is not counted. */
string_list texts_from_wire(struct run *run, const wire_value *array);

/* Adds a map's members to the list, with their texts made UTF-8. A member that is itself a map is skipped. */
void properties_from_wire(struct run *run, const wire_value *map, property_list *list);

/* The same, for the `unavailable` member of a record. */
void reasons_from_wire(struct run *run, const wire_value *record, property_list *unavailable);

/* Replaces `counters` by a `values` map, and notes the reason of each that has no value. */
void counters_from_wire(struct run *run, const wire_value *values, counter_list *counters,
                        property_list *unavailable);

/* Every field is UNMEASURED if the map is absent. */
struct usage usage_from_wire(const wire_value *map);

/* From a status as wait gives it, or UNMEASURED. */
struct exit_status exit_from_status(uint64_t status);

/* For an `object` record or a sealed one, with its texts in `texts`. */
struct object object_from_wire(struct string_pool *texts, const wire_value *record);

/* The pool's copy of a string; NULL for any other value. */
char *pooled_from_wire(struct string_pool *texts, const wire_value *value);
