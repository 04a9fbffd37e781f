/* Finds the file that was recorded as an object: by build ID, or else by size and time, never by path alone.
 */
#pragma once

#include "analyzer/symbols/symbols.h"
#include "common/elf/debug_file.h"

struct binary_finder;

/* Borrows what `search` points to. */
NEVER_NULL struct binary_finder *binary_finder_new(const struct binary_search *search);
void binary_finder_free(struct binary_finder *finder);

/* For the caller to close. NULL, with what became of the recorded path in `err`, if there is no match. */
struct elf_file *binary_finder_open(struct binary_finder *finder, const struct object *object,
                                    struct error *err);

/* Where to look for the object's debug files. */
struct debug_search binary_finder_debug_search(const struct binary_finder *finder,
                                               const struct object *object);

/* The separate symbols and DWARF of the object's `file`, for the caller to close; or NULL. */
struct elf_file *binary_finder_open_debug(struct binary_finder *finder, const struct object *object,
                                          const struct elf_file *file, struct debug_search *search);
