/* Sections and symbols of a mapped ELF file. Structures are copied out, as a file need not align them. */
#include "common/base/elf_view.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

bool elf_view_map(struct elf_view *view, int fd)
{
    *view = (struct elf_view){0};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size < sizeof view->header)
        return false;
    const char *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return false;
    view->file = (struct elf_bytes){data, (size_t)status.st_size};
    memcpy(&view->header, data, sizeof view->header);
    if (memcmp(data, ELFMAG, SELFMAG) == 0 && data[EI_CLASS] == ELFCLASS64 && data[EI_DATA] == ELFDATA2LSB)
        return true;
    elf_view_unmap(view);
    return false;
}

void elf_view_unmap(struct elf_view *view)
{
    if (view->file.data)
        munmap((void *)view->file.data, view->file.size);
    *view = (struct elf_view){0};
}

struct elf_bytes elf_view_bytes(const struct elf_view *view, uint64_t offset, uint64_t size)
{
    if (offset >= view->file.size || size > view->file.size - offset)
        return (struct elf_bytes){0};
    return (struct elf_bytes){view->file.data + offset, size};
}

static Elf64_Shdr section_header(const struct elf_view *view, uint32_t index)
{
    Elf64_Shdr header = {0};
    struct elf_bytes table =
        elf_view_bytes(view, view->header.e_shoff, (index + UINT64_C(1)) * sizeof header);
    if (view->header.e_shoff && table.data)
        memcpy(&header, table.data + index * sizeof header, sizeof header);
    return header;
}

static struct elf_bytes contents(const struct elf_view *view, Elf64_Shdr header)
{
    return elf_view_bytes(view, header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size);
}

static const char *string_at(struct elf_bytes table, size_t offset)
{
    return offset < table.size && table.data[table.size - 1] == '\0' ? table.data + offset : "";
}

struct elf_bytes elf_view_section(const struct elf_view *view, const char *name, Elf64_Shdr *found)
{
    /* Numbers too large for the file's header are in the first section's. */
    Elf64_Shdr first = section_header(view, 0);
    uint32_t count = view->header.e_shnum ? view->header.e_shnum : (uint32_t)first.sh_size;
    uint32_t names_index = view->header.e_shstrndx == SHN_XINDEX ? first.sh_link : view->header.e_shstrndx;
    if (names_index >= count || !elf_view_bytes(view, view->header.e_shoff, count * sizeof first).data)
        return (struct elf_bytes){0};
    struct elf_bytes names = contents(view, section_header(view, names_index));
    for (uint32_t i = 0; i < count; i++) {
        Elf64_Shdr header = section_header(view, i);
        if (strcmp(string_at(names, header.sh_name), name) != 0)
            continue;
        if (found)
            *found = header;
        return contents(view, header);
    }
    return (struct elf_bytes){0};
}

struct elf_symbol_walk elf_view_symbols(const struct elf_view *view)
{
    return (struct elf_symbol_walk){.rest = elf_view_section(view, ".symtab", NULL),
                                    .names = elf_view_section(view, ".strtab", NULL)};
}

bool elf_symbol_next(struct elf_symbol_walk *walk)
{
    while (walk->rest.size >= sizeof walk->symbol) {
        memcpy(&walk->symbol, walk->rest.data, sizeof walk->symbol);
        walk->rest.data += sizeof walk->symbol;
        walk->rest.size -= sizeof walk->symbol;
        walk->name = string_at(walk->names, walk->symbol.st_name);
        if (walk->symbol.st_shndx != SHN_UNDEF)
            return true;
    }
    return false;
}
