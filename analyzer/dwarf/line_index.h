/* A whole line table, for looking up addresses. */
#pragma once

#include "analyzer/dwarf/lines.h"

struct indexed_line {
    uint64_t address;
    uint32_t file, line;
};

/* Rows whose addresses ascend, and cover [start, end). */
struct line_sequence {
    uint64_t start, end;
    size_t first_row, row_count;
};

struct line_index {
    struct line_table table; /* for its files */
    VEC(struct indexed_line) rows;
    VEC(struct line_sequence) sequences; /* by start; those that the linker dropped are left out */
};

/* Fills a zeroed index, as far as the table can be read. `work_left` is as for line_table_open. */
void line_index_read(struct line_index *index, const struct debug_unit *unit, uint64_t *work_left);
void line_index_free(struct line_index *index);

/* NULL if no sequence covers the address. */
const struct indexed_line *line_index_find(const struct line_index *index, uint64_t address);
