/* Reads symbol tables. */
#include "common/elf/symbols.h"

#include <string.h>

/* The table of section indexes that do not fit a symbol's own field, or NULL. */
static Elf_Data *wide_indexes(const struct elf_file *file, size_t table_index)
{
    const struct elf_info *info = elf_file_info(file);
    for (size_t i = 1; i < info->section_count; i++)
        if (info->sections[i].header.sh_type == SHT_SYMTAB_SHNDX &&
            info->sections[i].header.sh_link == table_index)
            return elf_getdata(elf_getscn(elf_file_handle(file), i), NULL);
    return NULL;
}

static const struct elf_section *string_table(const struct elf_info *info, size_t index)
{
    const struct elf_section *strings = index < info->section_count ? &info->sections[index] : NULL;
    bool ended = strings && strings->bytes && strings->header.sh_size > 0 &&
                 strings->bytes[strings->header.sh_size - 1] == '\0';
    return ended ? strings : NULL;
}

bool elf_symbols_read(const struct elf_file *file, const struct elf_section *table, elf_symbol_list *symbols,
                      struct error *err)
{
    const struct elf_info *info = elf_file_info(file);
    Elf *elf = elf_file_handle(file);
    size_t index = (size_t)(table - info->sections);
    const struct elf_section *strings = string_table(info, table->header.sh_link);
    /* A link to some other kind of section loses the names, and nothing else. */
    bool is_nameless = table->header.sh_link < info->section_count &&
                       info->sections[table->header.sh_link].header.sh_type != SHT_STRTAB;
    Elf_Data *data = elf_getdata(elf_getscn(elf, index), NULL);
    if (!data || (!strings && !is_nameless) ||
        table->header.sh_entsize != gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT))
        return fail(err, "%s is damaged in the symbol table %s", info->path, table->name);
    Elf_Data *wide = wide_indexes(file, index);
    size_t count = table->header.sh_size / table->header.sh_entsize;
    VEC_RESERVE(symbols, count);
    for (size_t i = 0; i < count; i++) {
        GElf_Sym entry;
        Elf32_Word section = 0;
        bool read = gelf_getsymshndx(data, wide, (int)i, &entry, &section);
        if (read && entry.st_shndx != SHN_XINDEX)
            section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : ELF_NO_SECTION;
        /* The loader ignores the index, so tools that move sections, such as BOLT, leave it stale. */
        if (table->header.sh_type == SHT_DYNSYM && section >= info->section_count)
            section = ELF_NO_SECTION;
        if (!read || (!is_nameless && entry.st_name >= strings->header.sh_size) ||
            (section != ELF_NO_SECTION && section >= info->section_count))
            return fail(err, "%s is damaged in symbol %zu of %s", info->path, i, table->name);
        uint8_t type = GELF_ST_TYPE(entry.st_info);
        bool thumb = info->header.e_machine == EM_ARM && (type == STT_FUNC || type == STT_GNU_IFUNC) &&
                     (entry.st_value & 1);
        VEC_PUSH(symbols,
                 {is_nameless ? "" : (const char *)strings->bytes + entry.st_name, entry.st_value - thumb,
                  entry.st_size, section, type, GELF_ST_BIND(entry.st_info), thumb});
    }
    return true;
}

static bool names_memory(const struct elf_info *info, const struct elf_symbol *symbol)
{
    if (symbol->section == SHN_UNDEF || symbol->section == ELF_NO_SECTION || symbol->type == STT_SECTION ||
        symbol->type == STT_TLS)
        return false;
    /* "$x", "$d" and "$t" mark where code and data alternate on ARM and RISC-V. */
    if (symbol->name[0] == '\0' || (symbol->name[0] == '$' && symbol->type == STT_NOTYPE))
        return false;
    uint64_t flags = info->sections[symbol->section].header.sh_flags;
    return (flags & SHF_ALLOC) && (symbol->size_bytes || (flags & SHF_EXECINSTR));
}

/* Among aliases the first is kept: one with a size, then the name that a programmer would know. */
static int address_order(const void *left, const void *right)
{
    const struct elf_symbol *a = left;
    const struct elf_symbol *b = right;
    int order = ORDER(a->link_addr, b->link_addr);
    order = order ? order : ORDER(b->size_bytes, a->size_bytes);
    order = order ? order : ORDER(a->type == STT_NOTYPE, b->type == STT_NOTYPE);
    order = order ? order : ORDER(a->binding == STB_LOCAL, b->binding == STB_LOCAL);
    order = order ? order : ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : ORDER(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

/* Drops aliases, and symbols that lie wholly inside another. */
void elf_symbols_sort(elf_symbol_list *symbols)
{
    VEC_SORT(symbols, address_order);
    size_t kept = 0;
    VEC_EACH (symbol, symbols) {
        const struct elf_symbol *last = kept ? &symbols->items[kept - 1] : NULL;
        uint64_t into = last ? symbol->link_addr - last->link_addr : 0;
        if (!last || (into && (into >= last->size_bytes || symbol->size_bytes > last->size_bytes - into)))
            symbols->items[kept++] = *symbol;
    }
    symbols->count = kept;
}

static void size_labels(const struct elf_info *info, elf_symbol_list *symbols)
{
    for (size_t i = 0; i < symbols->count; i++) {
        struct elf_symbol *symbol = &symbols->items[i];
        if (symbol->size_bytes)
            continue;
        symbol->is_label = true;
        const GElf_Shdr *section = &info->sections[symbol->section].header;
        uint64_t end = section->sh_addr + section->sh_size;
        if (i + 1 < symbols->count && symbol[1].link_addr < end)
            end = symbol[1].link_addr;
        if (end > symbol->link_addr)
            symbol->size_bytes = end - symbol->link_addr;
    }
}

bool elf_symbols_sorted(const struct elf_file *file, elf_symbol_list *symbols, struct error *err)
{
    const struct elf_info *info = elf_file_info(file);
    const struct elf_section *table = elf_file_section_of_type(file, SHT_SYMTAB);
    table = table ? table : elf_file_section_of_type(file, SHT_DYNSYM);
    if (table && !elf_symbols_read(file, table, symbols, err)) {
        VEC_FREE(symbols);
        return false;
    }
    size_t kept = 0;
    VEC_EACH (symbol, symbols)
        if (names_memory(info, symbol))
            symbols->items[kept++] = *symbol;
    symbols->count = kept;
    if (!info->section_count)
        elf_symbols_read_loaded(file, symbols);
    elf_symbols_sort(symbols);
    size_labels(info, symbols);
    return true;
}

const struct elf_symbol *elf_symbols_find(const elf_symbol_list *symbols, uint64_t link_addr)
{
    size_t count = VEC_COUNT_UP_TO(symbols, link_addr, link_addr);
    const struct elf_symbol *symbol = count ? &symbols->items[count - 1] : NULL;
    return symbol && link_addr - symbol->link_addr < symbol->size_bytes ? symbol : NULL;
}
