/* Growable arrays. */
#include "common/base/vec.h"

#include <stdarg.h>
#include <string.h>

void *vec_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t doubled = *capacity ? *capacity * 2 : 4;
    *capacity = doubled > needed ? doubled : needed;
    return xrealloc(items, *capacity, item_size);
}

void *vec_expect(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items)
        return vec_reserve(items, capacity, needed, item_size);
    *capacity = needed;
    return xalloc_large(needed, item_size);
}

void string_list_free(string_list *list)
{
    VEC_FREE_ALL(list, free);
}

void string_list_terminate(string_list *list)
{
    VEC_PUSH(list, NULL);
    list->count--;
}

void string_list_add(string_list *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(list, xvformat(format, arguments));
    va_end(arguments);
    string_list_terminate(list);
}

void string_list_add_all(string_list *list, char *const *words)
{
    for (; words && *words; words++)
        VEC_PUSH(list, xstrdup(*words));
    string_list_terminate(list);
}

void string_list_extend(string_list *list, const string_list *more)
{
    VEC_EACH (text, more)
        VEC_PUSH(list, xstrdup(*text));
}

void string_list_split(string_list *list, const char *text, char separator)
{
    for (const char *end = text; *end; text = end + 1) {
        end = strchrnul(text, separator);
        VEC_PUSH(list, xmemdup(text, (size_t)(end - text)));
    }
}

int string_order(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}
