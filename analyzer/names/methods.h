/* The names that runtimes give their compiled methods, taken apart. They hold much that differs between
 * two compilations of one method: a tier, an address, the number of a closure. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>

/* A zeroed one is empty. */
struct method_name {
    const char *language;
    struct buffer name;       /* for reports: the same for every tier */
    struct buffer short_name; /* as its author would write it */
    struct buffer identity;   /* the same in another build */
    struct buffer file;       /* empty, like the numbers, if the name does not say */
    uint32_t line, column;
};

/* False, with `method` left empty, for a stub or for the code of a runtime that is not known. */
bool method_name_read(struct method_name *method, const char *text);
void method_name_free(struct method_name *method);
