/* Named values whose names are not known in advance: tags, conditions, a runtime's settings, and the reasons
 * that figures are missing. A list keeps their order, and borrows every key and text. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

enum property_kind {
    PROPERTY_NULL,
    PROPERTY_BOOLEAN,
    PROPERTY_INTEGER,
    PROPERTY_REAL, /* always finite */
    PROPERTY_TEXT,
    PROPERTY_TEXTS,
};

struct property {
    const char *key;
    enum property_kind kind;
    union {
        bool flag;
        int64_t integer;
        double real;
        const char *text;
        char *const *texts; /* ends with NULL */
    };
};
typedef VEC(struct property) property_list;

/* NULL if the key is absent, or for the second if its value is no text. */
const struct property *property_find(const property_list *list, const char *key);
const char *property_text(const property_list *list, const char *key);

/* NAN if the key or the property is absent, or its value is no number. */
double property_number(const property_list *list, const char *key);
double property_as_number(const struct property *property);

/* Whether both are there, with the same value. */
bool property_equal(const struct property *a, const struct property *b);

/* A key that is there already keeps its place. */
void property_set(property_list *list, struct property property);
void property_set_all(property_list *list, const property_list *others);
void property_remove(property_list *list, const char *key);

/* An `unavailable` list maps keys to texts. Why `key` was not measured, or NULL. */
static inline const char *unavailable_reason(const property_list *unavailable, const char *key)
{
    return property_text(unavailable, key);
}

/* Notes a reason, unless there is one already. */
void unavailable_note(property_list *unavailable, const char *key, const char *reason);
