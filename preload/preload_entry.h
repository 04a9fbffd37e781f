/* The LD_PRELOAD entry to hand to the next program. */
#pragma once

#include <stdbool.h>

/* Called first of all. It puts this process's own entry back as the launcher wrote it. */
void preload_entry_restore(void);

/* True for that entry: one that the program has changed is left alone. */
bool preload_entry_is_ours(const char *entry);

/* What should replace it: NULL for nothing, "" to remove it. `loads_shim` is true for a program that is
 * certain to load this very shim. */
const char *preload_entry_for(bool loads_shim);
