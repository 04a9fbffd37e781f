/* The size table for programs: CSV, TSV and JSON. */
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
    fputs(p->line.data, p->out);
    for (size_t column = 0, count = size_column_count(p->table); column < count; column++)
        fprintf(p->out, "%" PRId64 "%c", size_column_bytes(p->table, row, column),
                column + 1 < count ? p->separator : '\n');
}

static void print_leaves(struct printer *p, const struct size_row *parent, size_t depth)
{
    size_t parents_size = p->line.size;
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct size_row *row = &parent->children[i];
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

static json_t *figures_json(json_t *object, const struct size_table *table,
                            const struct size_figures *figures, const struct size_figures *less)
{
    bool by_memory = table->query->by_memory;
    json_put(object, by_memory ? "ram_bytes" : "vm_bytes",
             json_integer(figures->bytes[DOMAIN_VM] - less->bytes[DOMAIN_VM]));
    json_put(object, by_memory ? "flash_bytes" : "file_bytes",
             json_integer(figures->bytes[DOMAIN_FILE] - less->bytes[DOMAIN_FILE]));
    json_put(object, "symbol_count", json_integer(figures->symbols - less->symbols));
    return object;
}

static json_t *with_sizes(json_t *object, const struct size_table *table, const struct size_row *row)
{
    static const struct size_figures nothing;
    figures_json(object, table, &row->sides[SIDE_HEAD], &row->sides[SIDE_BASE]);
    if (table->is_diff) {
        json_put(object, "base", figures_json(json_object(), table, &row->sides[SIDE_BASE], &nothing));
        json_put(object, "head", figures_json(json_object(), table, &row->sides[SIDE_HEAD], &nothing));
    }
    return object;
}

static json_t *children_json(const struct size_table *table, const struct size_row *parent)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct size_row *row = &parent->children[i];
        json_t *object = with_sizes(json_pack("{so}", "name", json_text(row->label)), table, row);
        if (row->merged_count)
            json_put(object, "merged_rows", json_figure(row->merged_count));
        if (row->child_count)
            json_put(object, "rows", children_json(table, row));
        json_array_append_new(rows, object);
    }
    return rows;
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

void size_print_json(const struct size_table *table, FILE *out)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < table->query->level_count; i++)
        json_array_append_new(sources, json_text(table->query->sources[i].name));
    json_t *document = json_pack("{si so so so}", "schema", 1, "sources", sources, "total",
                                 with_sizes(json_object(), table, &table->total), "rows",
                                 children_json(table, &table->total));
    if (table->regions[SIDE_HEAD].all.count)
        json_object_update_new(document, size_regions_json(table));
    json_print(document, true, out);
    json_decref(document);
}
