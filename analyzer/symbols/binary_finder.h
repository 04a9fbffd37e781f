/* Finds the file that was recorded as an object: by build ID, or else by size and time, never by path alone.
 */
#pragma once

#include "analyzer/symbols/symbols.h"
#include "common/elf/file.h"

struct binary_finder;

/* Borrows what `search` points to. */
NEVER_NULL struct binary_finder *binary_finder_new(const struct binary_search *search);
void binary_finder_free(struct binary_finder *finder);

/* For the caller to close. NULL, with what became of the recorded path in `err`, if there is no match. */
struct elf_file *binary_finder_open(struct binary_finder *finder, const struct object *object,
                                    struct error *err);

/* The file's separate symbols and DWARF, for the caller to close; or NULL. */
struct elf_file *binary_finder_open_debug(const struct binary_finder *finder, const struct elf_file *file);

/* Likewise the file into which dwz moved the DWARF that `file` has in common with others. */
struct elf_file *binary_finder_open_shared(const struct binary_finder *finder, const struct elf_file *file);
