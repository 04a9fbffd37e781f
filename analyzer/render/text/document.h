/* Headings, sentences and tables, written once for both a terminal and Markdown. All text is escaped. */
#pragma once

#include "analyzer/render/table.h"

struct document {
    struct terminal terminal;
    bool markdown;
    bool started, in_list; /* what came last, for the blank lines between things */
};

void document_title(struct document *document, enum tone tone, const char *text);
PRINTF_LIKE(3) void document_line(struct document *document, enum tone tone, const char *format, ...);
/* One item of a list, numbered from 1. */
void document_item(struct document *document, size_t number, const char *text);
void document_warning(struct document *document, const char *text);

/* Prints the table and frees it. */
void document_table(struct document *document, struct table *table);

/* Markdown shows a folded section's content only on a click. */
PRINTF_LIKE(3) void document_open(struct document *document, bool folded, const char *format, ...);
void document_close(struct document *document, bool folded);
