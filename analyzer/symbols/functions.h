/* Every function of an ELF file, from the best source that has it. */
#pragma once

#include "analyzer/symbols/dwarf.h"

/* Fills an empty list, by address and without overlaps. `debug` and `dwarf` may be NULL. */
void functions_read(const struct elf_file *file, const struct elf_file *debug, struct dwarf_index *dwarf,
                    struct string_pool *strings, symbol_list *functions);

/* Appends "NAME@plt" for x86-64 and aarch64. `functions`, which is sorted, names the indirect ones. */
void functions_from_plt(const struct elf_file *file, const symbol_list *functions,
                        struct string_pool *strings, symbol_list *stubs);
