/* A few symbols of a mapped file, for the recorder. Each lookup goes through the whole table, which is
 * quicker than sorting it would be. */
#pragma once

#include "common/unwind/module.h"

/* The link-time address of what the file defines under this name, or 0. */
uint64_t module_symbol_address(const struct unwind_module *module, const char *name);

/* The same from the full table, where the file has one, with the size. */
uint64_t module_local_symbol(const struct unwind_module *module, const char *name, uint64_t *size_bytes);

/* The mangled name of the function at an address, or NULL. It lives as long as the module. */
const char *module_function_name(const struct unwind_module *module, uint64_t link_addr);

bool module_is_go(const struct unwind_module *module);
