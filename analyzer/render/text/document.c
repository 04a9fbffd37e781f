/* Writes a document's parts. */
#include "analyzer/render/text/document.h"

#include "analyzer/render/escape.h"
#include "common/base/text.h"

#include <stdarg.h>

static void separate(struct document *document)
{
    if (document->started)
        fputc('\n', document->terminal.out);
    document->started = true;
    document->in_list = false;
}

static void print_marked_up(const struct document *document, const char *before,
                            void (*escape)(struct buffer *, const char *), const char *text,
                            const char *after)
{
    struct buffer escaped = {0};
    escape(&escaped, text);
    fprintf(document->terminal.out, "%s%s%s\n", before, buffer_text(&escaped), after);
    buffer_free(&escaped);
}

/* Breaks lines at spaces to fit the terminal, and indents them to match `lead`. */
static void print_wrapped(const struct document *document, enum tone tone, const char *lead, const char *text)
{
    const struct terminal *terminal = &document->terminal;
    size_t room = terminal->width > strlen(lead) + 20 ? terminal->width - strlen(lead) : SIZE_MAX;
    terminal_print(terminal, tone, "%s", lead);
    for (const char *space; strlen(text) > room && (space = memrchr(text, ' ', room + 1)); text = space + 1) {
        terminal_print(terminal, tone, "%.*s", (int)(space - text), text);
        fprintf(terminal->out, "\n%*s", (int)strlen(lead), "");
    }
    terminal_line(terminal, tone, "%s", text);
}

void document_title(struct document *document, enum tone tone, const char *text)
{
    separate(document);
    if (document->markdown)
        print_marked_up(document, "### ", escape_markdown, text, "");
    else
        print_wrapped(document, tone, "", text);
}

void document_line(struct document *document, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvformat(format, args);
    va_end(args);
    if (document->markdown) {
        separate(document);
        print_marked_up(document, "", escape_markdown, text, "");
    } else {
        print_wrapped(document, tone, "  ", text);
    }
    free(text);
}

void document_item(struct document *document, size_t number, const char *text)
{
    if (document->markdown && !document->in_list)
        separate(document);
    document->in_list = true;
    char *lead = xformat("%s%zu. ", document->markdown ? "" : "  ", number);
    if (document->markdown)
        print_marked_up(document, lead, escape_markdown, text, "");
    else
        print_wrapped(document, TONE_PLAIN, lead, text);
    free(lead);
}

void document_warning(struct document *document, const char *text)
{
    separate(document);
    if (document->markdown)
        print_marked_up(document, "> **Warning:** ", escape_markdown, text, "");
    else
        print_wrapped(document, TONE_WARN, "Warning: ", text);
}

void document_table(struct document *document, struct table *table)
{
    if (document->markdown) {
        separate(document);
        table_print_markdown(table, document->terminal.out);
    } else {
        table->indent = 2;
        table_print(table, &document->terminal);
    }
}

void document_open(struct document *document, bool folded, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvformat(format, args);
    va_end(args);
    separate(document);
    if (!document->markdown)
        print_wrapped(document, TONE_BOLD, "", text);
    else if (folded)
        print_marked_up(document, "<details><summary>", escape_xml, text, "</summary>");
    else
        print_marked_up(document, "#### ", escape_markdown, text, "");
    free(text);
}

void document_close(struct document *document, bool folded)
{
    if (document->markdown && folded)
        fputs("\n</details>\n", document->terminal.out);
}
