/* Reads the layout of pcHeader, moduledata and _func in Go's runtime/symtab.go. What is out of bounds reads
 * as 0. */
#include "analyzer/symbols/go_table.h"

#include "common/base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Offsets in the header, in a row of the function index, and in a function. */
enum { HEADER_INSTRUCTION_BYTES = 6, HEADER_POINTER_BYTES = 7, HEADER_WORDS = 8 };
enum { INDEX_FUNCTION = 4, INDEX_ROW_BYTES = 8 };
enum { FUNCTION_NAME = 4, FUNCTION_FILES = 20, FUNCTION_LINES = 24, FUNCTION_UNIT = 32 };
/* Positions among the words of the header, and of the module's data. */
enum { HEADER_TEXT_WORD = 2, MODULE_TEXT_WORD = 22 };
enum { MAX_NAME_BYTES = 4096 };

static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t width)
{
    struct cursor c = cursor_from(cursor_over(table->bytes, table->size), offset);
    return cursor_number(&c, (unsigned)width);
}

static const char *text_at(const struct go_table *table, uint64_t offset, struct string_pool *strings)
{
    if (offset >= table->size)
        return NULL;
    const char *text = (const char *)table->bytes + offset;
    size_t left = table->size - offset, size = strnlen(text, left < MAX_NAME_BYTES ? left : MAX_NAME_BYTES);
    return size ? string_pool_text(strings, string_pool_add(strings, text, size)) : NULL;
}

/* The pointer at `link_addr` in a file loaded at 0. lld leaves that of a PIE to its relocation alone. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t link_addr, size_t width)
{
    struct go_table memory = {0};
    memory.bytes = elf_file_bytes_at(file, link_addr, &memory.size);
    uint64_t stored = memory.bytes ? number_at(&memory, 0, width) : 0;
    const struct elf_section *section = elf_file_section(file, ".rela.dyn");
    if (stored || !section || !section->bytes)
        return stored;
    struct go_table relocations = {section->bytes, section->header.sh_size};
    for (size_t at = 0; at < relocations.size; at += 3 * width) /* offset, type, addend */
        if (number_at(&relocations, at, width) == link_addr)
            return number_at(&relocations, at + 2 * width, width);
    return 0;
}

/* Where Go's code begins, or 0. With cgo that is not the start of .text. Since Go 1.26 only the module's
 * data has it, whose first word points to the table. */
static uint64_t find_text_addr(const struct elf_file *file, uint64_t table_addr, size_t width)
{
    const struct elf_section *module = elf_file_section(file, ".go.module");
    if (module && pointer_at(file, module->header.sh_addr, width) == table_addr)
        return pointer_at(file, module->header.sh_addr + MODULE_TEXT_WORD * width, width);
    return pointer_at(file, table_addr + HEADER_WORDS + HEADER_TEXT_WORD * width, width);
}

static struct go_table table_at(const struct elf_file *file, const struct elf_section *section, size_t offset)
{
    struct go_table table = {section->bytes + offset, section->header.sh_size - offset};
    uint64_t magic = number_at(&table, 0, HEADER_INSTRUCTION_BYTES); /* with its two bytes of padding */
    uint64_t width = number_at(&table, HEADER_POINTER_BYTES, 1);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || (width != 4 && width != 8))
        return (struct go_table){0};
    uint64_t unused;
    uint64_t *words[] = {&table.function_count,
                         &unused,
                         &unused,
                         &table.names_at,
                         &table.units_at,
                         &table.files_at,
                         &table.programs_at,
                         &table.functions_at};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        *words[i] = number_at(&table, HEADER_WORDS + i * width, width);
    table.instruction_bytes = number_at(&table, HEADER_INSTRUCTION_BYTES, 1);
    if (table.function_count < table.size / INDEX_ROW_BYTES)
        table.text_addr = find_text_addr(file, section->header.sh_addr + offset, width);
    return table.text_addr ? table : (struct go_table){0};
}

struct go_table go_table_open(const struct elf_file *file)
{
    const struct elf_section *section = elf_file_section(file, ".gopclntab");
    if (!section)
        section = elf_file_section(file, ".data.rel.ro.gopclntab");
    if (section && section->bytes)
        return table_at(file, section, 0);
    /* Before Go 1.26, the system's linker made the table of a PIE a part of this section. */
    section = elf_file_section(file, ".go.buildinfo") ? elf_file_section(file, ".data.rel.ro") : NULL;
    struct go_table table = {0};
    for (size_t at = 0; section && section->bytes && at < section->header.sh_size && !table.function_count;
         at += sizeof(uint32_t))
        table = table_at(file, section, at);
    return table;
}

/* The index has one row more than there are functions, for the end of the last. */
static uint64_t entry_addr(const struct go_table *table, uint64_t index)
{
    return table->text_addr + number_at(table, table->functions_at + index * INDEX_ROW_BYTES, 4);
}

static uint64_t function_field(const struct go_table *table, uint64_t index, unsigned field)
{
    uint64_t function = number_at(table, table->functions_at + index * INDEX_ROW_BYTES + INDEX_FUNCTION, 4);
    return number_at(table, table->functions_at + function + field, 4);
}

void go_table_functions(const struct go_table *table, struct string_pool *strings, symbol_list *functions)
{
    for (uint64_t i = 0; i < table->function_count; i++) {
        const char *name = text_at(table, table->names_at + function_field(table, i, FUNCTION_NAME), strings);
        uint64_t start = entry_addr(table, i), end = entry_addr(table, i + 1);
        if (end > start)
            VEC_PUSH(functions, {name, start, end - start});
    }
}

/* Runs a function's pairs of (change in value, length of code) up to `link_addr`. */
static bool value_at(const struct go_table *table, uint64_t index, unsigned field, uint64_t link_addr,
                     uint32_t *value)
{
    uint64_t program = function_field(table, index, field);
    struct cursor pairs = cursor_from(cursor_over(table->bytes, table->size), table->programs_at + program);
    uint64_t start = entry_addr(table, index);
    *value = UINT32_MAX;
    for (uint64_t addr = start; program && cursor_left(&pairs);) {
        uint32_t change = (uint32_t)cursor_uleb(&pairs);
        if (!change && addr != start)
            break;
        *value += (change >> 1) ^ (0 - (change & 1));
        addr += cursor_uleb(&pairs) * table->instruction_bytes;
        if (link_addr < addr)
            return true;
    }
    return false;
}

bool go_table_line(const struct go_table *table, uint64_t link_addr, struct string_pool *strings,
                   struct listing_line *row)
{
    uint64_t low = 0, high = table->function_count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (entry_addr(table, middle) <= link_addr)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t file, line;
    if (!low || !value_at(table, low - 1, FUNCTION_FILES, link_addr, &file) ||
        !value_at(table, low - 1, FUNCTION_LINES, link_addr, &line))
        return false;
    uint64_t unit = function_field(table, low - 1, FUNCTION_UNIT);
    row->file =
        text_at(table, table->files_at + number_at(table, table->units_at + (unit + file) * 4, 4), strings);
    row->line = line;
    return true;
}
