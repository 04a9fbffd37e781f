/* Finds the dynamic symbols as the loader does, which needs no section headers. */
#include "common/base/cursor.h"
#include "common/elf/symbols.h"

struct dynamic_tables {
    uint64_t symbols, strings, string_bytes, hash, gnu_hash; /* addresses, but for the size */
};

static struct cursor memory_at(const struct elf_file *file, uint64_t link_addr)
{
    size_t size = 0;
    const uint8_t *bytes = link_addr ? elf_file_bytes_at(file, link_addr, &size) : NULL;
    struct cursor c = cursor_over(bytes, size);
    c.big_endian = elf_file_info(file)->big_endian;
    return c;
}

static struct dynamic_tables find_tables(const struct elf_file *file, unsigned word_bytes)
{
    struct dynamic_tables tables = {0};
    const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_DYNAMIC);
    struct cursor c = memory_at(file, segment ? segment->p_vaddr : 0);
    for (uint64_t tag; (tag = cursor_number(&c, word_bytes)) != DT_NULL;) {
        uint64_t value = cursor_number(&c, word_bytes);
        tables.symbols = tag == DT_SYMTAB ? value : tables.symbols;
        tables.strings = tag == DT_STRTAB ? value : tables.strings;
        tables.string_bytes = tag == DT_STRSZ ? value : tables.string_bytes;
        tables.hash = tag == DT_HASH ? value : tables.hash;
        tables.gnu_hash = tag == DT_GNU_HASH ? value : tables.gnu_hash;
    }
    return tables;
}

/* Only the hash tables tell how many there are. In GNU's, the last symbol ends the chain that starts last. */
static uint64_t count_symbols(const struct elf_file *file, const struct dynamic_tables *tables,
                              unsigned word_bytes)
{
    if (!tables->gnu_hash) {
        struct cursor c = cursor_from(memory_at(file, tables->hash), 4);
        return cursor_number(&c, 4);
    }
    struct cursor c = memory_at(file, tables->gnu_hash);
    uint64_t bucket_count = cursor_number(&c, 4), first_hashed = cursor_number(&c, 4);
    uint64_t filter_words = cursor_number(&c, 4), last = 0;
    cursor_skip(&c, 4 + filter_words * word_bytes);
    for (struct cursor buckets = cursor_take(&c, 4 * bucket_count); cursor_left(&buckets);) {
        uint64_t start = cursor_number(&buckets, 4);
        last = start > last ? start : last;
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_skip(&c, 4 * (last - first_hashed));
    while (!(cursor_number(&c, 4) & 1) && !c.failed)
        last++;
    return last + 1;
}

static GElf_Sym read_symbol(struct cursor *c, unsigned word_bytes)
{
    GElf_Sym entry = {.st_name = (uint32_t)cursor_number(c, 4)};
    struct cursor extent = cursor_take(c, word_bytes == 4 ? 8 : 0);
    entry.st_info = (uint8_t)cursor_number(c, 1);
    cursor_skip(c, 1);
    entry.st_shndx = (uint16_t)cursor_number(c, 2);
    extent = word_bytes == 4 ? extent : cursor_take(c, 16);
    entry.st_value = cursor_number(&extent, word_bytes);
    entry.st_size = cursor_number(&extent, word_bytes);
    return entry;
}

void elf_symbols_read_loaded(const struct elf_file *file, elf_symbol_list *symbols)
{
    const struct elf_info *info = elf_file_info(file);
    unsigned word_bytes = info->is_64_bit ? 8 : 4;
    struct dynamic_tables tables = find_tables(file, word_bytes);
    struct cursor table = memory_at(file, tables.symbols), rest = memory_at(file, tables.strings);
    struct cursor strings = cursor_take(&rest, tables.string_bytes);
    if (!cursor_left(&strings) || strings.end[-1] != '\0')
        return;
    for (uint64_t count = count_symbols(file, &tables, word_bytes); count; count--) {
        GElf_Sym entry = read_symbol(&table, word_bytes);
        if (table.failed || entry.st_name >= cursor_left(&strings))
            return;
        uint8_t type = GELF_ST_TYPE(entry.st_info);
        bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
        bool thumb = is_code && info->header.e_machine == EM_ARM && (entry.st_value & 1);
        if (entry.st_shndx != SHN_UNDEF && entry.st_size && (is_code || type == STT_OBJECT))
            VEC_PUSH(symbols, {(const char *)strings.at + entry.st_name, entry.st_value - thumb,
                               entry.st_size, ELF_NO_SECTION, type, GELF_ST_BIND(entry.st_info), thumb});
    }
}
