/* Sends one module's calls of a library function to the adapter. Unlike interposing in the shim,
 * this touches no other process, and no other library of this one. */
#pragma once

#include <stdbool.h>

/* `within` is any address in the module, or NULL for the executable. False if it never calls `name`.
 * The replacement reaches the real function by calling it by name. */
bool redirect_import(const void *within, const char *name, void *replacement);
