/* Relocations say where the pointers of position-independent code are. Without them, any aligned word
 * that holds an address of the file is taken for one. */
#include "analyzer/dwarf/sections.h"
#include "analyzer/size/attribute/code.h"

enum { SECTION_OF_PACKED_RELOCATIONS = 19 /* SHT_RELR */ };

static const struct relocation_types {
    unsigned machine;
    uint32_t relative[2], symbolic[3];
} relocation_types[] = {
    {EM_X86_64,
     {R_X86_64_RELATIVE, R_X86_64_IRELATIVE},
     {R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT}},
    {EM_ARM, {R_ARM_RELATIVE, R_ARM_IRELATIVE}, {R_ARM_ABS32, R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT}},
    {EM_AARCH64,
     {R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE},
     {R_AARCH64_ABS64, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT}},
    {EM_RISCV, {R_RISCV_RELATIVE, R_RISCV_IRELATIVE}, {R_RISCV_32, R_RISCV_64, R_RISCV_JUMP_SLOT}},
};

struct search {
    const struct elf_file *file;
    const struct placement *placement;
    const elf_symbol_list *dynamic, *sorted;
    const struct relocation_types *types;
    unsigned word_bytes;
    reference_list *references;
};

static uint64_t word_at(const struct search *s, uint64_t address)
{
    const struct placed_section *home = placement_find(s->placement, address);
    struct cursor word = home && home->section->bytes
                             ? cursor_from(section_cursor(s->file, home->section), address - home->start)
                             : (struct cursor){0};
    return cursor_number(&word, s->word_bytes);
}

static void read_relocations(const struct search *s, const struct elf_section *section)
{
    const struct relocation_types *types = s->types;
    bool has_addends = section->header.sh_type == SHT_RELA, is_wide = s->word_bytes == 8;
    for (struct cursor rest = section_cursor(s->file, section);
         cursor_left(&rest) >= (size_t)s->word_bytes * (2 + has_addends);) {
        uint64_t place = cursor_number(&rest, s->word_bytes);
        uint64_t info = cursor_number(&rest, s->word_bytes);
        uint64_t addend = has_addends ? cursor_number(&rest, s->word_bytes) : 0;
        uint64_t type = is_wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
        uint64_t index = is_wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
        const struct elf_symbol *symbol = index < s->dynamic->count ? &s->dynamic->items[index] : NULL;
        if (type == types->relative[0] || type == types->relative[1])
            VEC_PUSH(s->references, {place, has_addends ? addend : word_at(s, place)});
        else if (symbol && symbol->section != SHN_UNDEF &&
                 (type == types->symbolic[0] || type == types->symbolic[1] || type == types->symbolic[2]))
            VEC_PUSH(s->references, {place, symbol->link_addr + symbol->thumb + addend});
    }
}

static void read_words(const struct search *s, const struct placed_section *home)
{
    bool has_code = home->section->header.sh_flags & SHF_EXECINSTR;
    uint64_t misaligned = -home->start % s->word_bytes;
    struct cursor rest = cursor_from(section_cursor(s->file, home->section), misaligned);
    for (uint64_t place = home->start + misaligned; cursor_left(&rest) >= s->word_bytes;
         place += s->word_bytes) {
        uint64_t word = cursor_number(&rest, s->word_bytes);
        if (!word || !placement_find(s->placement, word))
            continue;
        const struct elf_symbol *holder = has_code ? elf_symbols_find(s->sorted, place) : NULL;
        if (!holder || holder->type != STT_FUNC)
            VEC_PUSH(s->references, {place, placed_target(home, word)});
    }
}

/* The scripts of firmware often put constants and vectors in with the code. */
static bool holds_data(const struct search *s, const GElf_Shdr *section)
{
    uint32_t type = section->sh_type;
    return (s->placement->is_static || !(section->sh_flags & SHF_EXECINSTR)) &&
           (type == SHT_PROGBITS || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY ||
            type == SHT_PREINIT_ARRAY);
}

void pointers_find(const struct size_input *input, const elf_symbol_list *dynamic,
                   const elf_symbol_list *sorted, reference_list *references)
{
    const struct elf_file *file = input->members.items[0].elf;
    const struct elf_info *info = elf_file_info(file);
    struct search s = {file, &input->placement, dynamic, sorted, NULL, info->is_64_bit ? 8 : 4, references};
    for (size_t i = 0; i < COUNT_OF(relocation_types); i++)
        if (relocation_types[i].machine == info->header.e_machine)
            s.types = &relocation_types[i];
    /* Packed relocations leave each pointer in place, in a section that can be written. */
    bool packed = elf_file_section_of_type(file, SECTION_OF_PACKED_RELOCATIONS) != NULL;
    uint64_t bytes_left = info->size_bytes; /* which only sections that overlap can use up */
    VEC_EACH (placed, &input->placement.sections) {
        const GElf_Shdr *header = &placed->section->header;
        if (!s.types || !placed->section->bytes || header->sh_size > bytes_left)
            continue;
        bytes_left -= header->sh_size;
        if (header->sh_type == SHT_RELA || header->sh_type == SHT_REL)
            read_relocations(&s, placed->section);
        else if (holds_data(&s, header) &&
                 (info->header.e_type == ET_EXEC || (packed && (header->sh_flags & SHF_WRITE))))
            read_words(&s, placed);
    }
}
