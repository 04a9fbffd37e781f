/* Names the functions of the C modules that are built into a Python executable or library, such as
 * `re.Pattern.search` and `zlib.compress`, even in a stripped one. `builtins` and its types are left out:
 * they are part of the language. */
#pragma once

#include "common/base/map.h"

struct unwind_module;

/* A zeroed one has no methods. */
struct python_methods {
    struct string_pool names;
    struct int_map by_function; /* from where one starts, to its name's id plus one, or 0 if it has several */
    struct int_map by_address;  /* the same for each address that was asked about */
};

/* `fd` is the module's file, which may hold anything. */
void python_methods_read(struct python_methods *methods, struct unwind_module *module, int fd);

/* The name of the method whose C function holds the address, or NULL. */
const char *python_methods_find(struct python_methods *methods, struct unwind_module *module,
                                uint64_t link_addr);

void python_methods_free(struct python_methods *methods);
