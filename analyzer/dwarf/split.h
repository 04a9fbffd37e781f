/* Finds the units that -gsplit-dwarf left out of a program: in its .dwp file, or else in .dwo or .o files. */
#pragma once

#include "analyzer/dwarf/units.h"
#include "common/elf/debug_file.h"

struct split_files;

/* Borrows all three, and opens nothing yet. `described` has the skeletons: it is `program` or its debug file.
 */
NEVER_NULL struct split_files *split_files_new(const struct elf_file *program,
                                               const struct elf_file *described, struct debug_search *search);
void split_files_free(struct split_files *files);

/* The skeleton's split unit, which lives as long as `files`; or NULL, and the search has the reason. */
const struct debug_unit *split_files_find(struct split_files *files, const struct debug_unit *skeleton);

/* Of the DWARF in all that were found so far. */
uint64_t split_files_bytes(const struct split_files *files);
