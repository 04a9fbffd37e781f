/* What the first bytes of a program tell. It needs no library, so the shim can use it. */
#pragma once

#include <elf.h>
#include <stdbool.h>

struct elf_head {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3]; /* linkers put the loader's among the first */
    char end;               /* room for a reader's closing NUL */
};

/* True for a dynamically linked, 64-bit program. */
static inline bool elf_head_has_loader(const struct elf_head *head)
{
    const Elf64_Ehdr *header = &head->header;
    if (header->e_ident[EI_MAG0] != ELFMAG0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_phoff != sizeof *header)
        return false;
    for (unsigned i = 0; i < header->e_phnum && i < sizeof head->segments / sizeof *head->segments; i++)
        if (head->segments[i].p_type == PT_INTERP)
            return true;
    return false;
}
