/* Source lines and inlined calls from DWARF. A unit is read when an address first falls in it. */
#pragma once

#include "analyzer/symbols/code.h"
#include "common/elf/file.h"

struct dwarf_index;

bool dwarf_is_in(const struct elf_file *file);

/* Borrows all three, and reads nothing yet. `shared` is what dwz moved out of `file`, or NULL.
 * Damaged DWARF gives fewer answers, never an error. */
NEVER_NULL struct dwarf_index *dwarf_index_new(const struct elf_file *file, const struct elf_file *shared,
                                               struct string_pool *strings);
void dwarf_index_close(struct dwarf_index *index);

/* Sets the file and line of the innermost source of `link_addr`, if it has one. */
bool dwarf_index_line(struct dwarf_index *index, uint64_t link_addr, struct listing_line *row);

/* As binary_calls. */
void dwarf_index_calls(struct dwarf_index *index, uint64_t link_addr, call_list *calls);

/* The compiler and options of the unit that holds `link_addr`, or else of the first; or NULL. */
const char *dwarf_index_producer(struct dwarf_index *index, uint64_t link_addr);
