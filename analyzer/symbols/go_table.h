/* Go's own table of functions and lines, .gopclntab, which stripping leaves in. For Go 1.18 and later. */
#pragma once

#include "analyzer/symbols/code.h"
#include "common/elf/file.h"

/* It borrows the file's bytes. Without a table, `function_count` is 0. */
struct go_table {
    const uint8_t *bytes;
    size_t size;
    uint64_t function_count, text_addr, instruction_bytes;
    uint64_t names_at, units_at, files_at, programs_at, functions_at; /* offsets */
};

struct go_table go_table_open(const struct elf_file *file);

void go_table_functions(const struct go_table *table, struct string_pool *strings, symbol_list *functions);

/* Sets the file and line of `link_addr`, if the table has them. */
bool go_table_line(const struct go_table *table, uint64_t link_addr, struct string_pool *strings,
                   struct listing_line *row);
