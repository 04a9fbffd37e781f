/* The size table for programs: CSV, TSV and JSON. */
#include "analyzer/recording/json.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/size_table.h"

#include <inttypes.h>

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
    fprintf(p->out, "%s%" PRId64 "%c%" PRId64, p->line.data, size_row_bytes(row, DOMAIN_VM), p->separator,
            size_row_bytes(row, DOMAIN_FILE));
    for (enum size_side side = SIDE_COUNT; p->table->is_diff && side-- > 0;)
        for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++)
            fprintf(p->out, "%c%" PRId64, p->separator, row->sides[side].bytes[domain]);
    fputc('\n', p->out);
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
    static const char *const headings[] = {
        "vmsize", "filesize", "original_vmsize", "original_filesize", "current_vmsize", "current_filesize"};
    struct printer printer = {table, separator, out};
    for (size_t i = 0; i < table->query->level_count; i++)
        append_field(&printer, table->query->sources[i].name);
    for (size_t i = 0; i < (table->is_diff ? COUNT_OF(headings) : DOMAIN_COUNT); i++)
        append_field(&printer, headings[i]);
    fprintf(out, "%.*s\n", (int)printer.line.size - 1, printer.line.data);
    buffer_truncate(&printer.line, 0);
    print_leaves(&printer, &table->total, 0);
    buffer_free(&printer.line);
}

static json_t *figures_json(json_t *object, const struct size_figures *figures,
                            const struct size_figures *less)
{
    json_put(object, "vm_bytes", json_integer(figures->bytes[DOMAIN_VM] - less->bytes[DOMAIN_VM]));
    json_put(object, "file_bytes", json_integer(figures->bytes[DOMAIN_FILE] - less->bytes[DOMAIN_FILE]));
    json_put(object, "symbol_count", json_integer(figures->symbols - less->symbols));
    return object;
}

static json_t *with_sizes(json_t *object, const struct size_table *table, const struct size_row *row)
{
    static const struct size_figures nothing;
    figures_json(object, &row->sides[SIDE_HEAD], &row->sides[SIDE_BASE]);
    if (table->is_diff) {
        json_put(object, "base", figures_json(json_object(), &row->sides[SIDE_BASE], &nothing));
        json_put(object, "head", figures_json(json_object(), &row->sides[SIDE_HEAD], &nothing));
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

void size_print_json(const struct size_table *table, FILE *out)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < table->query->level_count; i++)
        json_array_append_new(sources, json_text(table->query->sources[i].name));
    json_t *document = json_pack("{si so so so}", "schema", 1, "sources", sources, "total",
                                 with_sizes(json_object(), table, &table->total), "rows",
                                 children_json(table, &table->total));
    json_print(document, true, out);
    json_decref(document);
}
