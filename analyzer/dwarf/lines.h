/* A unit's line table: which line of which file each instruction came from. */
#pragma once

#include "analyzer/dwarf/entries.h"
#include "common/base/buffer.h"

struct line_row {
    uint64_t address, file;
    uint32_t line;
    bool ends_sequence; /* `address` is the first byte after the code */
};

struct line_file {
    const char *name;
    uint64_t directory;
};

struct line_table {
    struct cursor program; /* `failed` tells damage from the end */
    uint16_t version;
    uint8_t instruction_bytes, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts;
    VEC(struct line_file) directories, files;
    struct line_row row;
};

/* False if the table is damaged, or is larger than `work_left`, from which its size is taken.
 * The caller closes it whatever the result. */
MUST_CHECK bool line_table_open(struct line_table *table, const struct debug_unit *unit, uint64_t *work_left);
void line_table_close(struct line_table *table);

/* Advances `row`; false at the end. */
bool line_table_next(struct line_table *table);

/* Appends the path of a file, or nothing if the table has no such file. */
void line_table_path(const struct line_table *table, uint64_t file, struct buffer *out);
