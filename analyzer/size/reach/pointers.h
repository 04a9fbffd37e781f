/* The addresses that the data of a linked x86-64 file holds, once it is loaded. */
#pragma once

#include "analyzer/size/attribute/x86.h"
#include "common/elf/symbols.h"

/* Appends a reference for each. `dynamic` is all of .dynsym, in its order. */
void pointers_find(const struct elf_file *file, const elf_symbol_list *dynamic, reference_list *references);
