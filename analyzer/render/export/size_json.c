/* The size table as JSON. Its rows are printed as they come, laid out as Jansson would: a tree of a hundred
 * thousand objects takes longer to build than the binary takes to measure. */
#include "analyzer/render/digits.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/size_table.h"

#include <string.h>

enum { FLUSH_BYTES = 64 << 10 };

struct printer {
    const struct size_table *table;
    FILE *out;
    struct buffer text;
    size_t depth;
    bool is_first; /* in its object or array */
};

static void new_line(struct printer *p)
{
    buffer_putc(&p->text, '\n');
    for (size_t i = 0; i < p->depth; i++)
        buffer_append(&p->text, "  ", 2);
}

/* `key` is NULL in an array. */
static void start_item(struct printer *p, const char *key)
{
    if (!p->is_first)
        buffer_putc(&p->text, ',');
    p->is_first = false;
    new_line(p);
    if (key) {
        buffer_putc(&p->text, '"');
        buffer_puts(&p->text, key);
        buffer_append(&p->text, "\": ", 3);
    }
}

static void open_bracket(struct printer *p, const char *key, char bracket)
{
    start_item(p, key);
    buffer_putc(&p->text, bracket);
    p->depth++;
    p->is_first = true;
}

static void flush(struct printer *p)
{
    fwrite(buffer_text(&p->text), 1, p->text.size, p->out);
    buffer_truncate(&p->text, 0);
}

static void close_bracket(struct printer *p, char bracket)
{
    p->depth--;
    if (!p->is_first)
        new_line(p);
    p->is_first = false;
    buffer_putc(&p->text, bracket);
    if (p->text.size >= FLUSH_BYTES)
        flush(p);
}

static void put_number(struct printer *p, const char *key, int64_t number)
{
    start_item(p, key);
    digits_append(&p->text, number);
}

static int append_indented(const char *bytes, size_t size, void *printer)
{
    struct printer *p = printer;
    for (size_t i = 0; i < size; i++)
        bytes[i] == '\n' ? new_line(p) : buffer_putc(&p->text, bytes[i]);
    return 0;
}

static void put_value(struct printer *p, const char *key, const json_t *value)
{
    start_item(p, key);
    json_dump_callback(value, append_indented, p, JSON_ENCODE_ANY | JSON_INDENT(2));
}

static void put_text(struct printer *p, const char *key, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        json_t *value = json_text(text);
        put_value(p, key, value);
        json_decref(value);
        return;
    }
    start_item(p, key);
    buffer_putc(&p->text, '"');
    buffer_append(&p->text, text, (size_t)(end - text));
    buffer_putc(&p->text, '"');
}

static void put_figures(struct printer *p, const struct size_figures *figures,
                        const struct size_figures *less)
{
    bool by_memory = p->table->query->by_memory;
    put_number(p, by_memory ? "ram_bytes" : "vm_bytes", figures->bytes[DOMAIN_VM] - less->bytes[DOMAIN_VM]);
    put_number(p, by_memory ? "flash_bytes" : "file_bytes",
               figures->bytes[DOMAIN_FILE] - less->bytes[DOMAIN_FILE]);
    put_number(p, "symbol_count", figures->symbols - less->symbols);
}

static void put_side(struct printer *p, const char *key, const struct size_figures *figures)
{
    open_bracket(p, key, '{');
    put_figures(p, figures, &(struct size_figures){0});
    close_bracket(p, '}');
}

static void put_sizes(struct printer *p, const struct size_row *row)
{
    put_figures(p, &row->sides[SIDE_HEAD], &row->sides[SIDE_BASE]);
    if (p->table->is_diff) {
        put_side(p, "base", &row->sides[SIDE_BASE]);
        put_side(p, "head", &row->sides[SIDE_HEAD]);
    }
}

static void put_rows(struct printer *p, const struct size_row *parent)
{
    open_bracket(p, "rows", '[');
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct size_row *row = &parent->children[i];
        size_row_prefetch_ahead(parent, i);
        open_bracket(p, NULL, '{');
        put_text(p, "name", row->label);
        put_sizes(p, row);
        if (row->merged_count)
            put_number(p, "merged_rows", (int64_t)row->merged_count);
        if (row->child_count)
            put_rows(p, row);
        close_bracket(p, '}');
    }
    close_bracket(p, ']');
}

void size_print_json(const struct size_table *table, FILE *out)
{
    struct printer p = {table, out, .depth = 1, .is_first = true};
    buffer_putc(&p.text, '{');
    put_number(&p, "schema", 1);
    open_bracket(&p, "sources", '[');
    for (size_t i = 0; i < table->query->level_count; i++)
        put_text(&p, NULL, table->query->sources[i].name);
    close_bracket(&p, ']');
    open_bracket(&p, "total", '{');
    put_sizes(&p, &table->total);
    close_bracket(&p, '}');
    put_rows(&p, &table->total);
    json_t *regions = table->regions[SIDE_HEAD].all.count ? size_regions_json(table) : NULL, *value;
    const char *key;
    json_object_foreach (regions, key, value)
        put_value(&p, key, value);
    json_decref(regions);
    close_bracket(&p, '}');
    buffer_putc(&p.text, '\n');
    flush(&p);
    buffer_free(&p.text);
}
