/* Names PLT stubs: a stub jumps through a slot of the GOT, and a relocation says what goes in that slot. */
#include "analyzer/symbols/functions.h"

#include "common/base/text.h"
#include "common/elf/symbols.h"

#include <endian.h>

struct stub_namer {
    struct int_map name_of_slot; /* the address of a name */
    struct string_pool *strings;
    symbol_list *stubs;
};

static void read_relocations(struct stub_namer *namer, const struct elf_section *section,
                             const elf_symbol_list *imports, const symbol_list *functions)
{
    for (size_t i = 0; i < section->header.sh_size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela entry;
        memcpy(&entry, section->bytes + i * sizeof entry, sizeof entry);
        uint64_t index = ELF64_R_SYM(entry.r_info), type = ELF64_R_TYPE(entry.r_info);
        const char *name = index && index < imports->count ? imports->items[index].name : NULL;
        if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
            const struct symbol *resolver = symbol_list_find(functions, (uint64_t)entry.r_addend);
            name = resolver ? resolver->name : NULL;
        }
        if (name)
            *int_map_slot(&namer->name_of_slot, entry.r_offset) = (uintptr_t)name;
    }
}

static void add_stub(struct stub_namer *namer, uint64_t slot, uint64_t link_addr, uint64_t size_bytes)
{
    const uint64_t *target = int_map_find(&namer->name_of_slot, slot);
    if (!target)
        return;
    char *name = xformat("%s@plt", (const char *)(uintptr_t)*target);
    VEC_PUSH(namer->stubs, {string_pool_take(namer->strings, name), link_addr, size_bytes});
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

/* Looks for `jmp *disp32(%rip)`, which may follow an endbr64 or another prefix. */
static void scan_x86_64(struct stub_namer *namer, const struct elf_section *plt)
{
    enum { JUMP_BYTES = 6 };
    size_t stub_bytes = plt->header.sh_entsize == 8 || plt->header.sh_addralign == 8 ? 8 : 16;
    for (size_t at = 0; at + stub_bytes <= plt->header.sh_size; at += stub_bytes) {
        const uint8_t *jump = memmem(plt->bytes + at, stub_bytes - sizeof(uint32_t), "\xff\x25", 2);
        if (!jump)
            continue;
        uint64_t next = plt->header.sh_addr + (uint64_t)(jump - plt->bytes) + JUMP_BYTES;
        add_stub(namer, next + (uint64_t)(int32_t)word_at(jump + 2), plt->header.sh_addr + at, stub_bytes);
    }
}

/* Looks for `adrp x16, PAGE; ldr x17, [x16, OFFSET]`. */
static void scan_aarch64(struct stub_namer *namer, const struct elf_section *plt)
{
    enum { STUB_BYTES = 16, PAGE_BITS = 12 };
    for (size_t at = 0; at + STUB_BYTES <= plt->header.sh_size; at += sizeof(uint32_t)) {
        uint32_t adrp = word_at(plt->bytes + at), load = word_at(plt->bytes + at + sizeof(uint32_t));
        if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
            continue;
        uint64_t link_addr = plt->header.sh_addr + at;
        uint64_t pages = (adrp >> 29 & 3) | (adrp >> 5 & 0x7ffff) << 2;
        pages = (pages ^ 1 << 20) - (1 << 20); /* extends the sign */
        uint64_t slot = ((link_addr >> PAGE_BITS) + pages) << PAGE_BITS | (load >> 10 & 0xfff) * 8;
        add_stub(namer, slot, link_addr, STUB_BYTES);
    }
}

void functions_from_plt(const struct elf_file *file, const symbol_list *functions,
                        struct string_pool *strings, symbol_list *stubs)
{
    const struct elf_info *info = elf_file_info(file);
    unsigned machine = info->header.e_machine;
    if (!info->section_count || !info->is_64_bit || info->big_endian ||
        (machine != EM_X86_64 && machine != EM_AARCH64))
        return;
    elf_symbol_list imports = {0};
    const struct elf_section *table = elf_file_section_of_type(file, SHT_DYNSYM);
    struct error ignored;
    if (table && !elf_symbols_read(file, table, &imports, &ignored))
        imports.count = 0;
    struct stub_namer namer = {.strings = strings, .stubs = stubs};
    const struct elf_section *end = info->sections + info->section_count;
    for (const struct elf_section *section = info->sections; section < end; section++)
        if (section->bytes && section->header.sh_type == SHT_RELA && (section->header.sh_flags & SHF_ALLOC))
            read_relocations(&namer, section, &imports, functions);
    for (const struct elf_section *section = info->sections; section < end; section++)
        if (section->bytes && (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt")))
            (machine == EM_X86_64 ? scan_x86_64 : scan_aarch64)(&namer, section);
    int_map_free(&namer.name_of_slot);
    VEC_FREE(&imports);
}
