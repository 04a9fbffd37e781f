/* The symbols of an ELF file: as its tables list them, or sorted for lookup by address. */
#pragma once

#include "common/base/vec.h"
#include "common/elf/file.h"

/* The section of an absolute or common symbol. */
#define ELF_NO_SECTION UINT32_MAX

struct elf_symbol {
    const char *name;   /* mangled; it points into the file */
    uint64_t link_addr; /* without the Thumb bit; in an object, the offset into its section */
    uint64_t size_bytes;
    uint32_t section; /* an index; SHN_UNDEF if another file defines it */
    uint8_t type;     /* STT_FUNC, STT_OBJECT... */
    uint8_t binding;  /* STB_LOCAL, STB_GLOBAL... */
    bool thumb;
    bool is_label; /* in a sorted list: it had no size of its own */
};

/* The caller releases it with VEC_FREE. */
typedef VEC(struct elf_symbol) elf_symbol_list;

/* Appends every entry of a symbol table, the null one too, so that indexes stay as they are. */
MUST_CHECK bool elf_symbols_read(const struct elf_file *file, const struct elf_section *table,
                                 elf_symbol_list *symbols, struct error *err);

/* For a file without section headers: appends the functions and data that it exports, with ELF_NO_SECTION.
 * Damage gives fewer. */
void elf_symbols_read_loaded(const struct elf_file *file, elf_symbol_list *symbols);

/* Fills an empty list with the defined functions and data of .symtab, or of .dynsym if the file is
 * stripped, by address and with one name for each. A label in code that has no size reaches to the
 * next symbol. A file with neither table gives an empty list. */
MUST_CHECK bool elf_symbols_sorted(const struct elf_file *file, elf_symbol_list *symbols, struct error *err);

/* Sorts any list by address, and keeps one name for each. */
void elf_symbols_sort(elf_symbol_list *symbols);

/* The symbol of a sorted list that covers `link_addr`, or NULL. */
const struct elf_symbol *elf_symbols_find(const elf_symbol_list *symbols, uint64_t link_addr);
