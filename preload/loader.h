/* The loader's list of files, read without its lock: a thread of the program may hold that for ever. */
#pragma once

#include <link.h>

/* Before `main`. */
void loader_start(void);

/* The executable's entry, or NULL. Another thread may free a later one at any time, so read those through
 * own_memory_copy. */
const struct link_map *loader_first_file(void);

/* The first entry that was added since loader_start, or NULL. */
const struct link_map *loader_first_later_file(void);
