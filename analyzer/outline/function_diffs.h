/* Sorts the lines of a diff by the function that they touch. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>

/* Appends the stored form, which docs/format.md describes, of a diff by git that has each changed file whole
 * as its context. The diff is untrusted, and is overwritten. */
void function_diffs_write(char *diff, struct buffer *stored);

struct function_place {
    const char *name; /* as reports show it; empty for the code outside all functions */
    const char *file; /* or NULL */
    uint32_t line;    /* in either version, or 0 */
};

/* The unified diff of one function, for the caller to free. NULL if it has none, or if the place fits
 * several. `stored` is untrusted. */
char *function_diffs_find(const char *stored, const struct function_place *place);
