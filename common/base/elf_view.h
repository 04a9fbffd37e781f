/* Sections and symbols of a 64-bit little-endian ELF file, for the launcher and the adapters, which
 * cannot afford libelf. It allocates nothing, and what lies outside the file reads as absent. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_bytes {
    const char *data;
    size_t size;
};

struct elf_view {
    struct elf_bytes file;
    Elf64_Ehdr header;
};

/* Maps the file. The view does not need `fd` afterwards. */
bool elf_view_map(struct elf_view *view, int fd);
void elf_view_unmap(struct elf_view *view);

/* Empty unless the whole range is in the file. */
struct elf_bytes elf_view_bytes(const struct elf_view *view, uint64_t offset, uint64_t size);

/* The contents of the named section, as stored. Its header goes in `found`, which may be NULL. */
struct elf_bytes elf_view_section(const struct elf_view *view, const char *name, Elf64_Shdr *found);

/* Walks the defined symbols of .symtab:
 *     for (struct elf_symbol_walk walk = elf_view_symbols(view); elf_symbol_next(&walk);) */
struct elf_symbol_walk {
    struct elf_bytes rest, names;
    Elf64_Sym symbol;
    const char *name;
};

struct elf_symbol_walk elf_view_symbols(const struct elf_view *view);
bool elf_symbol_next(struct elf_symbol_walk *walk);
