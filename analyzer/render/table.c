/* Lays out tables and colours text. */
#include "analyzer/render/table.h"

#include "analyzer/render/escape.h"
#include "common/base/text.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum { GAP = 2, NARROWEST_CUT = 24 };

struct terminal terminal_for(FILE *out)
{
    struct terminal terminal = {.out = out};
    if (!isatty(fileno(out)))
        return terminal;
    const char *no_colour = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    terminal.colour = !(no_colour && *no_colour) && !(kind && text_equal(kind, "dumb"));
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        terminal.width = size.ws_col;
    return terminal;
}

static void print_toned(const struct terminal *terminal, enum tone tone, const char *text)
{
    static const char *const codes[] = {"", "1", "2", "32", "33", "31"};
    if (terminal->colour && tone != TONE_PLAIN && *text)
        fprintf(terminal->out, "\033[%sm%s\033[0m", codes[tone], text);
    else
        fputs(text, terminal->out);
}

static char *format_escaped(const char *format, va_list args)
{
    char *text = xvformat(format, args);
    struct buffer escaped = {0};
    escape_terminal(&escaped, text);
    free(text);
    return buffer_take(&escaped);
}

void terminal_print(const struct terminal *terminal, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_escaped(format, args);
    va_end(args);
    print_toned(terminal, tone, text);
    free(text);
}

void terminal_line(const struct terminal *terminal, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_escaped(format, args);
    va_end(args);
    print_toned(terminal, tone, text);
    fputc('\n', terminal->out);
    free(text);
}

void table_cell(struct table *table, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    VEC_PUSH(&table->cells, {format_escaped(format, args), tone});
    va_end(args);
}

void table_headings(struct table *table, ...)
{
    va_list args;
    va_start(args, table);
    for (const char *column = table->alignment; *column; column++)
        table_cell(table, TONE_DIM, "%s", va_arg(args, const char *));
    va_end(args);
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

/* A copy of `text`, ending in an ellipsis if it is wider than `width`. */
static char *cut_to(const char *text, size_t width)
{
    if (text_width(text) <= width)
        return xstrdup(text);
    size_t length = 0;
    for (size_t seen = 0; (seen += starts_character(text[length])) < width;)
        length++;
    return xformat("%.*s…", (int)length, text);
}

static size_t *column_widths(const struct table *table, size_t columns, size_t line_width)
{
    size_t *widths = xcalloc(columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], text_width(table->cells.items[i].text));
    size_t total = table->indent + GAP * (columns - 1);
    for (size_t c = 0; c < columns; c++)
        total += widths[c];
    for (size_t c = 0; c < columns && line_width && total > line_width; c++) {
        if (table->alignment[c] == 'L' && widths[c] > NARROWEST_CUT) {
            size_t saved = MIN(total - line_width, widths[c] - NARROWEST_CUT);
            widths[c] -= saved;
            total -= saved;
        }
    }
    return widths;
}

void table_print(struct table *table, const struct terminal *terminal)
{
    size_t columns = strlen(table->alignment);
    size_t *widths = column_widths(table, columns, terminal->width);
    /* Spaces wait for text to follow them, so that no line ends in any. */
    size_t spaces = table->indent;
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t c = i % columns;
        char *text = cut_to(table->cells.items[i].text, widths[c]);
        size_t padding = widths[c] - text_width(text);
        bool right = table->alignment[c] == 'r';
        spaces += right ? padding : 0;
        if (*text) {
            fprintf(terminal->out, "%*s", (int)spaces, "");
            print_toned(terminal, table->cells.items[i].tone, text);
            spaces = 0;
        }
        spaces += GAP + (right ? 0 : padding);
        if (c + 1 == columns || i + 1 == table->cells.count) {
            fputc('\n', terminal->out);
            spaces = table->indent;
        }
        free(text);
    }
    free(widths);
    table_free(table);
}

void table_print_markdown(struct table *table, FILE *out)
{
    size_t columns = strlen(table->alignment);
    struct buffer text = {0};
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct table_cell *cell = &table->cells.items[i];
        const char *mark = *cell->text && (cell->tone == TONE_BOLD || cell->tone == TONE_BAD) ? "**" : "";
        buffer_printf(&text, "| %s", mark);
        escape_markdown(&text, cell->text);
        buffer_printf(&text, "%s %s", mark, (i + 1) % columns ? "" : "|\n");
        for (size_t c = 0; c < columns && i + 1 == columns; c++)
            buffer_printf(&text, "|---%s%s", table->alignment[c] == 'r' ? ":" : "",
                          c + 1 < columns ? "" : "|\n");
    }
    fputs(buffer_text(&text), out);
    buffer_free(&text);
    table_free(table);
}

void table_free(struct table *table)
{
    VEC_EACH (cell, &table->cells)
        free(cell->text);
    VEC_FREE(&table->cells);
}
