/* All the DWARF of a program, in however many files it is. */
#pragma once

#include "analyzer/dwarf/split.h"

struct debug_info {
    struct debug_units own, supplement;
    struct elf_file *supplement_file;
    struct split_files *split_files;
};

/* Fills a zeroed struct, which borrows the arguments, must not move, and is freed whatever the result.
 * `described` is the program or its debug file. It fails only for damage there: what is wrong with any other
 * file is a problem of the search. */
MUST_CHECK bool debug_info_read(struct debug_info *info, const struct elf_file *program,
                                const struct elf_file *described, enum debug_purpose purpose,
                                struct debug_search *search, struct error *err);
void debug_info_free(struct debug_info *info);

/* The unit that has the entries of one of `own`: its split unit if it is a skeleton and that can be found,
 * and otherwise itself. A skeleton takes the name of its split unit. */
NEVER_NULL const struct debug_unit *debug_info_entries(struct debug_info *info,
                                                       const struct debug_unit *unit);

/* Does that for every unit, and counts the split units in the total size of `own`. */
void debug_info_join_all(struct debug_info *info);
