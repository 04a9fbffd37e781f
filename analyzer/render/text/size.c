/* The size table for people. Its rounding and spacing are bloaty's, which scripts have come to parse. */
#include "analyzer/render/digits.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/text/size_table.h"
#include "common/base/text.h"

#include <math.h>

struct printer {
    const struct size_table *table;
    bool shown[DOMAIN_COUNT];
    FILE *out;
    struct buffer line;
};

static void append_size(struct buffer *line, int64_t bytes, bool with_sign)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi"};
    size_t unit = 0;
    double amount = (double)bytes;
    for (; fabs(amount) > 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    int decimals = unit == 0 || fabs(amount) > 100 ? 0 : fabs(amount) > 10 ? 1 : 2;
    const char *sign = bytes < 0 ? "-" : with_sign && bytes > 0 ? "+" : "";
    buffer_putc(line, ' ');
    digits_append_fixed(line, 7, sign, fabs(decimals ? amount : trunc(amount)), decimals, units[unit]);
    buffer_putc(line, ' ');
}

static void append_change(struct buffer *line, int64_t base, int64_t head)
{
    double percent = (double)(head - base) / (double)(base ? base : 1) * 100;
    if (head == base || base == 0 || head == 0) {
        buffer_puts(line, head == base ? " [ = ]" : base == 0 ? " [NEW]" : " [DEL]");
    } else if (percent > 1000) {
        int exponent = (int)(log10(percent) - 1);
        buffer_printf(line, "%+2.0fe%d%%", percent / pow(10, exponent), exponent);
    } else {
        digits_append_fixed(line, 6, percent < 0 ? "-" : "+", fabs(percent), percent > 10 ? 0 : 1, "%");
    }
}

static void append_share(struct printer *p, int64_t part, int64_t whole)
{
    if (whole)
        digits_append_fixed(&p->line, 6, "", (double)part / (double)whole * 100, 1, "%");
    else
        buffer_puts(&p->line, p->table->query->by_memory ? "      " : "  NAN%");
}

/* The total has no parent. */
static void print_row(struct printer *p, const struct size_row *row, const struct size_row *parent,
                      int indent)
{
    buffer_truncate(&p->line, 0);
    for (int i = 0; i <= indent; i++)
        buffer_putc(&p->line, ' ');
    bool is_empty = parent != NULL;
    for (enum size_domain domain = DOMAIN_COUNT; domain-- > 0;) {
        if (!p->shown[domain])
            continue;
        int64_t bytes = size_row_bytes(row, domain);
        is_empty &= bytes == 0;
        if (p->table->is_diff)
            append_change(&p->line, row->sides[SIDE_BASE].bytes[domain], row->sides[SIDE_HEAD].bytes[domain]);
        else
            append_share(p, parent ? bytes : 1, parent ? size_row_bytes(parent, domain) : 1);
        append_size(&p->line, bytes, p->table->is_diff);
    }
    buffer_puts(&p->line, "   ");
    escape_terminal(&p->line, row->label);
    buffer_putc(&p->line, '\n');
    if (!is_empty)
        fwrite(p->line.data, 1, p->line.size, p->out);
}

/* As "[section .text]" repeats ".text". */
static bool repeats(const char *bracketed, const char *plain)
{
    size_t length = strlen(bracketed);
    size_t plain_length = strlen(plain);
    return length > plain_length && bracketed[length - 1] == ']' &&
           memcmp(bracketed + length - 1 - plain_length, plain, plain_length) == 0;
}

static void print_children(struct printer *p, const struct size_row *parent, int indent)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct size_row *row = &parent->children[i];
        const struct size_row *only =
            row->child_count == 1 && !row->children->child_count ? row->children : NULL;
        size_row_prefetch_ahead(parent, i);
        print_row(p, row, parent, indent);
        if (!only || !(repeats(only->label, row->label) || repeats(row->label, only->label)))
            print_children(p, row, indent + 2);
    }
}

void size_print_text(const struct size_table *table, enum shown_sizes shown, FILE *out)
{
    static const char rule[] = " -------------- ";
    bool file = shown != SHOW_VM;
    bool vm = shown != SHOW_FILE;
    struct printer printer = {table, {[DOMAIN_VM] = vm, [DOMAIN_FILE] = file}, out};
    bool by_memory = table->query->by_memory;
    const char *first = by_memory ? "      FLASH     " : "    FILE SIZE   ";
    const char *second = by_memory ? "       RAM      " : "     VM SIZE    ";
    fprintf(out, "%s%s\n%s%s\n", file ? first : "", vm ? second : "", file ? rule : "", vm ? rule : "");
    print_children(&printer, &table->total, 0);
    print_row(&printer, &table->total, NULL, 0);
    buffer_free(&printer.line);
    if (table->regions[SIDE_HEAD].all.count) {
        fputc('\n', out);
        size_print_regions(table, out);
    }
}
