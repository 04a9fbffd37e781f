/* Runs DWARF's line number programs. */
#include "analyzer/dwarf/lines.h"

#include <limits.h>

static const struct line_row first_row = {.file = 1, .line = 1};

/* Before DWARF 5 both lists count from 1, and end with an empty name. */
static void read_old_lists(struct line_table *table, struct cursor *c)
{
    VEC_PUSH(&table->directories, {""});
    VEC_PUSH(&table->files, {""});
    for (const char *name; *(name = cursor_string(c));)
        VEC_PUSH(&table->directories, {name});
    for (const char *name; *(name = cursor_string(c));) {
        VEC_PUSH(&table->files, {name, cursor_uleb(c)});
        cursor_uleb(c); /* its time */
        cursor_uleb(c); /* its size */
    }
}

static struct line_file read_described_file(const struct debug_unit *unit, struct cursor *c,
                                            struct cursor format)
{
    const uint8_t *start = c->at;
    struct line_file file = {""};
    while (cursor_left(&format)) {
        uint64_t content = cursor_uleb(&format);
        struct debug_value value = debug_value_read(unit, c, cursor_uleb(&format));
        const char *name = content == DW_LNCT_path ? debug_value_string(unit, &value) : NULL;
        file.name = name ? name : file.name;
        file.directory = content == DW_LNCT_directory_index ? value.number : file.directory;
    }
    if (c->at == start)
        cursor_fail(c);
    return file;
}

/* Since DWARF 5 each list opens with the format of its entries. */
static void read_described_lists(struct line_table *table, const struct debug_unit *unit, struct cursor *c)
{
    for (int list = 0; list < 2; list++) {
        uint64_t columns = cursor_number(c, 1);
        struct cursor format = *c;
        for (uint64_t i = 0; i < 2 * columns; i++)
            cursor_uleb(c);
        format.end = c->at;
        for (uint64_t count = cursor_uleb(c); count && !c->failed; count--)
            VEC_PUSH(list ? &table->files : &table->directories, read_described_file(unit, c, format));
    }
}

bool line_table_open(struct line_table *table, const struct debug_unit *unit, uint64_t *work_left)
{
    struct debug_unit format = *unit;
    struct cursor section = cursor_from(unit->sections->bytes[DEBUG_LINE], unit->lines_offset);
    *table = (struct line_table){.program = cursor_unit(&section, &format.offset_bytes), .row = first_row};
    if (cursor_left(&table->program) > *work_left)
        return false;
    *work_left -= cursor_left(&table->program);
    table->version = cursor_number(&table->program, 2);
    cursor_skip(&table->program, table->version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    struct cursor header = cursor_take(&table->program, cursor_number(&table->program, format.offset_bytes));
    table->instruction_bytes = cursor_number(&header, 1);
    cursor_skip(&header, table->version >= 4 ? 2 : 1); /* operations in an instruction; default_is_stmt */
    table->line_base = (int8_t)cursor_number(&header, 1);
    table->line_range = cursor_number(&header, 1);
    table->opcode_base = cursor_number(&header, 1);
    table->operand_counts = cursor_take(&header, (uint64_t)table->opcode_base - 1).at;
    if (table->version >= 5)
        read_described_lists(table, &format, &header);
    else
        read_old_lists(table, &header);
    return !header.failed && table->line_range != 0;
}

void line_table_close(struct line_table *table)
{
    VEC_FREE(&table->directories);
    VEC_FREE(&table->files);
}

static void advance(struct line_table *table, uint64_t instructions)
{
    table->row.address += instructions * table->instruction_bytes;
}

/* Each returns whether the opcode completes a row. */
static bool run_extended(struct line_table *table)
{
    struct cursor operands = cursor_take(&table->program, cursor_uleb(&table->program));
    uint64_t opcode = cursor_number(&operands, 1);
    if (opcode == DW_LNE_set_address && cursor_left(&operands) <= sizeof table->row.address)
        table->row.address = cursor_number(&operands, cursor_left(&operands));
    table->row.ends_sequence = opcode == DW_LNE_end_sequence;
    return table->row.ends_sequence;
}

static bool run_standard(struct line_table *table, uint8_t opcode)
{
    struct cursor *c = &table->program;
    switch (opcode) {
    case DW_LNS_advance_pc:
        advance(table, cursor_uleb(c));
        break;
    case DW_LNS_const_add_pc:
        advance(table, (UINT8_MAX - table->opcode_base) / table->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        table->row.address += cursor_number(c, 2);
        break;
    case DW_LNS_advance_line:
        table->row.line += (uint32_t)cursor_leb(c, true);
        break;
    case DW_LNS_set_file:
        table->row.file = cursor_uleb(c);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
            cursor_uleb(c);
    }
    return opcode == DW_LNS_copy;
}

bool line_table_next(struct line_table *table)
{
    if (table->row.ends_sequence)
        table->row = first_row;
    while (cursor_left(&table->program)) {
        uint8_t opcode = *table->program.at++;
        if (opcode >= table->opcode_base) {
            int special = opcode - table->opcode_base;
            advance(table, special / table->line_range);
            table->row.line += (uint32_t)(table->line_base + special % table->line_range);
            return true;
        }
        if (opcode == 0 ? run_extended(table) : run_standard(table, opcode))
            return true;
    }
    return false;
}

void line_table_path(const struct line_table *table, uint64_t file, struct buffer *out)
{
    if (file >= table->files.count)
        return;
    const struct line_file *entry = &table->files.items[file];
    const char *directory =
        entry->directory < table->directories.count ? table->directories.items[entry->directory].name : "";
    if (*directory && *entry->name != '/') {
        buffer_append(out, directory, strnlen(directory, PATH_MAX));
        buffer_putc(out, '/');
    }
    buffer_append(out, entry->name, strnlen(entry->name, PATH_MAX));
}
