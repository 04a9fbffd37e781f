/* The functions that runtimes name: gives each an id, and writes its `function` record. */
#pragma once

#include "common/base/map.h"
#include "common/wire/writer.h"

struct named_function {
    const char *language, *name;
    const char *file; /* NULL or empty if it has none */
    uint64_t line;
};

struct named_functions {
    struct wire_writer *writer;
    uint32_t series;    /* each of a run's tables has its own, and so its own ids */
    struct int_map ids; /* by key */
};

/* The id of the function with this key, or 0. */
uint32_t named_functions_find(const struct named_functions *functions, uint64_t key);

/* The same, adding the function if it is new. 0 once there are more than any program has. */
uint32_t named_functions_add(struct named_functions *functions, uint64_t key,
                             const struct named_function *function);

void named_functions_free(struct named_functions *functions);
