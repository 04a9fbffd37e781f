/* Prints the rows of `assay size`. Text, CSV and TSV are bloaty's, byte for byte. */
#pragma once

#include "analyzer/size/report/rows.h"

#include <stdio.h>

struct json_t;

enum shown_sizes { SHOW_BOTH, SHOW_VM, SHOW_FILE };

/* By memory, the columns are flash and RAM, and the regions follow if there are any. */
void size_print_text(const struct size_table *table, enum shown_sizes shown, FILE *out);

/* How full each memory region is. */
void size_print_regions(const struct size_table *table, FILE *out);
/* The keys `regions` and `outside_regions_bytes`. */
struct json_t *size_regions_json(const struct size_table *table);

/* The figures of a row in CSV, by bloaty's names: the sizes and, in a diff, the sizes before and after. */
const char *size_column_name(const struct size_table *table, size_t column);
size_t size_column_count(const struct size_table *table);
int64_t size_column_bytes(const struct size_table *table, const struct size_row *row, size_t column);

/* Leaves only, and no total. `separator` is a comma or a tab. */
void size_print_separated(const struct size_table *table, char separator, FILE *out);

void size_print_json(const struct size_table *table, FILE *out);
