/* The shim's own place in LD_PRELOAD, and what becomes of it for the next program. */
#pragma once

#include "common/wire/preloading.h"

#define PRELOAD_ENTRY_PREFIX "LD_PRELOAD="

/* Called first of all. It puts this process's own entry back as the launcher wrote it. */
void preload_entry_restore(char *const *environment);

enum preload_edit { PRELOAD_KEEP, PRELOAD_MAKE_PLAIN, PRELOAD_REMOVE };

/* Why no program that this process starts can have the shim, or NULL. */
const char *preload_entry_obstacle(void);

/* What suits a program, where there is no obstacle. */
enum preload_edit preload_entry_edit_for(enum preloading preloading);

/* True for an environment's entry for LD_PRELOAD that names the shim. */
bool preload_entry_is_ours(const char *entry);

/* Edits such an entry in place, never making it longer. False if nothing is left to preload. */
bool preload_entry_edit(char *entry, enum preload_edit edit);
