/* Relocations say where the pointers of position-independent code are. Without them, any aligned word
 * that holds an address of the file is taken for one. */
#include "analyzer/size/reach/pointers.h"

#include "analyzer/dwarf/sections.h"

enum { WORD_BYTES = 8, SECTION_OF_PACKED_RELOCATIONS = 19 /* SHT_RELR */ };

static void read_relocations(struct cursor rest, const elf_symbol_list *dynamic, reference_list *references)
{
    while (cursor_left(&rest) >= sizeof(Elf64_Rela)) {
        uint64_t place = cursor_number(&rest, WORD_BYTES);
        uint64_t info = cursor_number(&rest, WORD_BYTES);
        uint64_t addend = cursor_number(&rest, WORD_BYTES);
        uint64_t type = ELF64_R_TYPE(info);
        const struct elf_symbol *symbol =
            ELF64_R_SYM(info) < dynamic->count ? &dynamic->items[ELF64_R_SYM(info)] : NULL;
        if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE)
            VEC_PUSH(references, {place, addend});
        else if (symbol && symbol->section != SHN_UNDEF &&
                 (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT))
            VEC_PUSH(references, {place, symbol->link_addr + addend});
    }
}

static void read_words(const struct elf_file *file, const struct elf_section *section,
                       reference_list *references)
{
    uint64_t place = section->header.sh_addr;
    struct cursor rest = cursor_from(section_cursor(file, section), -place % WORD_BYTES);
    for (place += -place % WORD_BYTES; cursor_left(&rest) >= WORD_BYTES; place += WORD_BYTES) {
        uint64_t word = cursor_number(&rest, WORD_BYTES);
        if (word && word <= UINT32_MAX)
            VEC_PUSH(references, {place, word});
    }
}

static bool holds_data(const GElf_Shdr *section)
{
    uint32_t type = section->sh_type;
    return !(section->sh_flags & SHF_EXECINSTR) && (type == SHT_PROGBITS || type == SHT_INIT_ARRAY ||
                                                    type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY);
}

void pointers_find(const struct elf_file *file, const elf_symbol_list *dynamic, reference_list *references)
{
    const struct elf_info *info = elf_file_info(file);
    /* Packed relocations leave each pointer in place, in a section that can be written. */
    bool packed = elf_file_section_of_type(file, SECTION_OF_PACKED_RELOCATIONS) != NULL;
    uint64_t bytes_left = info->size_bytes; /* which only sections that overlap can use up */
    for (size_t i = 1; i < info->section_count; i++) {
        const struct elf_section *section = &info->sections[i];
        const GElf_Shdr *header = &section->header;
        if (!(header->sh_flags & SHF_ALLOC) || !section->bytes || header->sh_size > bytes_left)
            continue;
        bytes_left -= header->sh_size;
        if (header->sh_type == SHT_RELA)
            read_relocations(section_cursor(file, section), dynamic, references);
        else if (holds_data(header) &&
                 (info->header.e_type == ET_EXEC || (packed && (header->sh_flags & SHF_WRITE))))
            read_words(file, section, references);
    }
}
