/* The references that an input's code and data make. */
#pragma once

#include "analyzer/size/attribute/symbols.h"

/* Below this, code and data are full of numbers that look like addresses. */
enum { SMALL_NUMBER_LIMIT = 1 << 20 };

/* Appends those of the symbols that are code, in the list's order, scanning them in parallel. On machines
 * other than x86-64 the input must be linked, and on one that is not known there are none. */
void code_find_references(const size_symbol_list *symbols, const struct code_hints *hints,
                          const struct size_input *input, const struct size_layout *layout, unsigned kinds,
                          reference_list *references);

/* Appends one for each address that the data of a linked input holds once it is loaded. `dynamic` is all
 * of .dynsym, in its order; `sorted` tells code from the data beside it. */
void pointers_find(const struct size_input *input, const elf_symbol_list *dynamic,
                   const elf_symbol_list *sorted, reference_list *references);

/* Where a link address that a section mentions is: inside an overlay, its own addresses mean itself. */
static inline uint64_t placed_target(const struct placed_section *from, uint64_t link_addr)
{
    uint64_t address = link_addr + placed_shift(from);
    return address >= from->start && address < from->end ? address : link_addr;
}
