/* Finds where two checkouts of one program lie, from the paths of their files. */
#pragma once

#include "common/base/map.h"

/* A file below `roots[0]` is the same file as the one at that place below `roots[1]`. */
struct checkout_pair {
    char *roots[2];
    size_t votes;
};
typedef VEC(struct checkout_pair) checkout_pairs;

/* Each file that only one set has votes with its closest namesake in the other. The likeliest pair is first.
 */
checkout_pairs checkouts_find(const struct string_pool *first, const struct string_pool *second);
void checkouts_free(checkout_pairs *pairs);

/* Where a file below `roots[from]` would be below the other, for the caller to free; NULL if it is elsewhere.
 */
char *checkout_counterpart(const struct checkout_pair *pair, unsigned from, const char *path);
