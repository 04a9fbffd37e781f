/* Source lines and inlined calls from DWARF. A unit is read when an address first falls in it. */
#pragma once

#include "analyzer/symbols/code.h"
#include "common/elf/debug_file.h"

struct dwarf_index;

/* Borrows all four, and reads nothing yet. `described` is the program, or its debug file. Damaged or missing
 * DWARF gives fewer answers, and a problem of the search. */
NEVER_NULL struct dwarf_index *dwarf_index_new(const struct elf_file *program,
                                               const struct elf_file *described, struct debug_search *search,
                                               struct string_pool *strings);
void dwarf_index_close(struct dwarf_index *index);

/* Sets the file and line of the innermost source of `link_addr`, if it has one. */
bool dwarf_index_line(struct dwarf_index *index, uint64_t link_addr, struct listing_line *row);

/* As binary_calls. */
void dwarf_index_calls(struct dwarf_index *index, uint64_t link_addr, call_list *calls);

/* The mangled name of the function that holds `link_addr`, or NULL. */
const char *dwarf_index_function_name(struct dwarf_index *index, uint64_t link_addr);

/* Appends each piece of every function, which takes reading all units. */
void dwarf_index_functions(struct dwarf_index *index, symbol_list *functions);

/* The compiler and options of the unit that holds `link_addr`, or else of the first; or NULL. */
const char *dwarf_index_producer(struct dwarf_index *index, uint64_t link_addr);
