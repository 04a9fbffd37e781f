/* Lists are short, so a search is a walk. */
#include "analyzer/recording/properties.h"

#include "common/base/text.h"

#include <math.h>

const struct property *property_find(const property_list *list, const char *key)
{
    VEC_EACH (property, list)
        if (*property->key == *key && text_equal(property->key, key))
            return property;
    return NULL;
}

const char *property_text(const property_list *list, const char *key)
{
    const struct property *property = property_find(list, key);
    return property && property->kind == PROPERTY_TEXT ? property->text : NULL;
}

double property_as_number(const struct property *property)
{
    enum property_kind kind = property ? property->kind : PROPERTY_NULL;
    return kind == PROPERTY_INTEGER ? (double)property->integer
           : kind == PROPERTY_REAL  ? property->real
                                    : NAN;
}

double property_number(const property_list *list, const char *key)
{
    return property_as_number(property_find(list, key));
}

bool property_equal(const struct property *a, const struct property *b)
{
    if (!a || !b || a->kind != b->kind)
        return false;
    switch (a->kind) {
    case PROPERTY_BOOLEAN:
        return a->flag == b->flag;
    case PROPERTY_INTEGER:
        return a->integer == b->integer;
    case PROPERTY_REAL:
        return a->real == b->real;
    case PROPERTY_TEXT:
        return text_equal(a->text, b->text);
    case PROPERTY_TEXTS: {
        size_t i = 0;
        while (a->texts[i] && b->texts[i] && text_equal(a->texts[i], b->texts[i]))
            i++;
        return !a->texts[i] && !b->texts[i];
    }
    default:
        return true;
    }
}

void property_set(property_list *list, struct property property)
{
    const struct property *old = property_find(list, property.key);
    if (old)
        list->items[old - list->items] = property;
    else
        VEC_PUSH(list, property);
}

void property_set_all(property_list *list, const property_list *others)
{
    bool was_empty = list->count == 0;
    VEC_EACH (property, others) {
        if (was_empty)
            VEC_PUSH(list, *property);
        else
            property_set(list, *property);
    }
}

void property_remove(property_list *list, const char *key)
{
    size_t kept = 0;
    VEC_EACH (property, list)
        if (!text_equal(property->key, key))
            list->items[kept++] = *property;
    list->count = kept;
}

void unavailable_note(property_list *unavailable, const char *key, const char *reason)
{
    if (!property_find(unavailable, key))
        VEC_PUSH(unavailable, {key, PROPERTY_TEXT, .text = reason});
}
