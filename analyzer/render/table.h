/* Aligned columns for a terminal or for Markdown. Cells are escaped on the way out. */
#pragma once

#include "common/base/vec.h"

#include <stdio.h>

enum tone { TONE_PLAIN, TONE_BOLD, TONE_DIM, TONE_GOOD, TONE_WARN, TONE_BAD };

/* Where text goes, and what it can show. */
struct terminal {
    FILE *out;
    bool colour;
    size_t width; /* in columns; 0 if lines may be any length */
};

/* Colour only on a terminal, and not under NO_COLOR or TERM=dumb. */
struct terminal terminal_for(FILE *out);

/* Both print escaped text, in which a newline is escaped too. The second then ends the line. */
PRINTF_LIKE(3) void terminal_print(const struct terminal *terminal, enum tone tone, const char *format, ...);
PRINTF_LIKE(3) void terminal_line(const struct terminal *terminal, enum tone tone, const char *format, ...);

struct table {
    const char *alignment; /* 'l' or 'r' for each column; 'L' for one that may be cut to fit */
    size_t indent;
    VEC(struct table_cell {
        char *text;
        enum tone tone;
    })
    cells;
};

/* Adds the next cell; a row ends when its columns are full. */
PRINTF_LIKE(3) void table_cell(struct table *table, enum tone tone, const char *format, ...);
/* Adds a row of headings: one argument for each column. */
void table_headings(struct table *table, ...);

/* Both free the cells. */
void table_print(struct table *table, const struct terminal *terminal);
/* The first row is the heading. */
void table_print_markdown(struct table *table, FILE *out);
void table_free(struct table *table);
