/* The size table for programs: CSV, TSV, and the regions in JSON. */
#include "analyzer/render/digits.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/size_table.h"

#include <inttypes.h>

enum { DIFF_COLUMNS = 3 * DOMAIN_COUNT };

const char *size_column_name(const struct size_table *table, size_t column)
{
    static const char *const names[][DIFF_COLUMNS] = {
        {"vmsize", "filesize", "original_vmsize", "original_filesize", "current_vmsize", "current_filesize"},
        {"flash", "ram", "original_flash", "original_ram", "current_flash", "current_ram"},
    };
    return names[table->query->by_memory][column];
}

size_t size_column_count(const struct size_table *table)
{
    return table->is_diff ? DIFF_COLUMNS : DOMAIN_COUNT;
}

int64_t size_column_bytes(const struct size_table *table, const struct size_row *row, size_t column)
{
    enum size_domain domain = (column + table->query->by_memory) % DOMAIN_COUNT;
    size_t pair = column / DOMAIN_COUNT;
    return pair == 0 ? size_row_bytes(row, domain)
                     : row->sides[pair == 1 ? SIDE_BASE : SIDE_HEAD].bytes[domain];
}

struct printer {
    const struct size_table *table;
    char separator;
    FILE *out;
    struct buffer line;
};

static void append_field(struct printer *p, const char *text)
{
    if (p->separator == ',')
        escape_csv(&p->line, text, false);
    else
        escape_terminal(&p->line, text);
    buffer_putc(&p->line, p->separator);
}

static void print_leaf(struct printer *p, const struct size_row *row, size_t depth)
{
    for (; depth < p->table->query->level_count; depth++)
        buffer_putc(&p->line, p->separator);
    for (size_t column = 0, count = size_column_count(p->table); column < count; column++) {
        digits_append(&p->line, size_column_bytes(p->table, row, column));
        buffer_putc(&p->line, column + 1 < count ? p->separator : '\n');
    }
    fwrite(p->line.data, 1, p->line.size, p->out);
}

static void print_leaves(struct printer *p, const struct size_row *parent, size_t depth)
{
    size_t parents_size = p->line.size;
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct size_row *row = &parent->children[i];
        size_row_prefetch_ahead(parent, i);
        append_field(p, row->label);
        if (row->child_count)
            print_leaves(p, row, depth + 1);
        else
            print_leaf(p, row, depth + 1);
        buffer_truncate(&p->line, parents_size);
    }
}

void size_print_separated(const struct size_table *table, char separator, FILE *out)
{
    struct printer printer = {table, separator, out};
    for (size_t i = 0; i < table->query->level_count; i++)
        append_field(&printer, table->query->sources[i].name);
    for (size_t i = 0; i < size_column_count(table); i++)
        append_field(&printer, size_column_name(table, i));
    fprintf(out, "%.*s\n", (int)printer.line.size - 1, printer.line.data);
    buffer_truncate(&printer.line, 0);
    print_leaves(&printer, &table->total, 0);
    buffer_free(&printer.line);
}

json_t *size_regions_json(const struct size_table *table)
{
    const struct memory_regions *head = &table->regions[SIDE_HEAD], *base = &table->regions[SIDE_BASE];
    json_t *rows = json_array();
    for (size_t i = 0; i < head->all.count; i++) {
        const struct memory_region *region = &head->all.items[i];
        char origin[24]; /* as text, since a number in JSON may not hold 64 bits */
        snprintf(origin, sizeof origin, "0x%" PRIx64, region->origin);
        json_t *row =
            json_pack("{so ss so so}", "name", json_text(region->name), "origin", origin, "size_bytes",
                      json_figure(region->size_bytes), "used_bytes", json_figure(region->used_bytes));
        json_put(row, "filled_bytes", json_figure(region->filled_bytes));
        if (base->all.count == head->all.count)
            json_put(row, "base_used_bytes", json_figure(base->all.items[i].used_bytes));
        json_array_append_new(rows, row);
    }
    return json_pack("{so so}", "regions", rows, "outside_regions_bytes", json_figure(head->outside_bytes));
}
