/* Growable arrays. A zeroed vector is empty; growing one moves its items. */
#pragma once

#include "common/base/alloc.h"

#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }

/* Returns `items` with room for at least `needed` of them. */
NEVER_NULL void *vec_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `more` items that are about to be pushed. */
#define VEC_RESERVE(vec, more)                                                                               \
    ((vec)->items = vec_expect((vec)->items, &(vec)->capacity, (vec)->count + (more), sizeof *(vec)->items))
NEVER_NULL void *vec_expect(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Appends one item, which may be a compound literal. */
#define VEC_PUSH(vec, ...)                                                                                   \
    do {                                                                                                     \
        __typeof__(*(vec)->items) vec_item_ = __VA_ARGS__;                                                   \
        (vec)->items = vec_reserve((vec)->items, &(vec)->capacity, (vec)->count + 1, sizeof vec_item_);      \
        (vec)->items[(vec)->count++] = vec_item_;                                                            \
    } while (0)

/* Loops with `item` pointing at each item in turn. */
#define VEC_EACH(item, vec)                                                                                  \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                                         \
    for (__typeof__(*(vec)->items) *item = (vec)->items; (item) && (item) < (vec)->items + (vec)->count;     \
         (item)++)

#define VEC_SORT(vec, compare)                                                                               \
    do {                                                                                                     \
        if ((vec)->count > 1)                                                                                \
            qsort((vec)->items, (vec)->count, sizeof *(vec)->items, (compare));                              \
    } while (0)

/* In a vector sorted by the member `key`, how many items have a key of at most `limit`. */
#define VEC_COUNT_UP_TO(vec, key, limit)                                                                     \
    ({                                                                                                       \
        size_t vec_low_ = 0, vec_high_ = (vec)->count;                                                       \
        while (vec_low_ < vec_high_) {                                                                       \
            size_t vec_middle_ = vec_low_ + (vec_high_ - vec_low_) / 2;                                      \
            if ((vec)->items[vec_middle_].key <= (limit))                                                    \
                vec_low_ = vec_middle_ + 1;                                                                  \
            else                                                                                             \
                vec_high_ = vec_middle_;                                                                     \
        }                                                                                                    \
        vec_low_;                                                                                            \
    })

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Frees a vector of pointers, and with `free_item` what they point to. */
#define VEC_FREE_ALL(vec, free_item)                                                                         \
    do {                                                                                                     \
        VEC_EACH (vec_owned_, vec)                                                                           \
            (free_item)(*vec_owned_);                                                                        \
        VEC_FREE(vec);                                                                                       \
    } while (0)

/* -1, 0 or 1, for comparison functions. `ORDER(...) ?: ORDER(...)` lets a second key break ties. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Strings; whoever declares the list says who owns them. */
typedef VEC(char *) string_list;

/* Frees the list and every string in it. */
void string_list_free(string_list *list);

/* Puts a NULL after the last string, without counting it, as exec wants. */
void string_list_terminate(string_list *list);

/* Both append copies and terminate the list. `words` ends with NULL, or is NULL. */
PRINTF_LIKE(2) void string_list_add(string_list *list, const char *format, ...);
void string_list_add_all(string_list *list, char *const *words);

/* Appends a copy of each string of `more`. */
void string_list_extend(string_list *list, const string_list *more);

/* Appends a copy of each part of `text` between separators. An empty text has no parts. */
void string_list_split(string_list *list, const char *text, char separator);

/* A qsort comparison of two `char *`. */
int string_order(const void *a, const void *b);
