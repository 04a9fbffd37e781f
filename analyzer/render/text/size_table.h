/* Prints the rows of `assay size`. Text, CSV and TSV are bloaty's, byte for byte. */
#pragma once

#include "analyzer/size/report/rows.h"

#include <stdio.h>

enum shown_sizes { SHOW_BOTH, SHOW_VM, SHOW_FILE };

void size_print_text(const struct size_table *table, enum shown_sizes shown, FILE *out);

/* The figures of a row in CSV, by bloaty's names: the sizes and, in a diff, the sizes before and after. */
extern const char *const size_column_names[];
size_t size_column_count(const struct size_table *table);
int64_t size_column_bytes(const struct size_row *row, size_t column);

/* Leaves only, and no total. `separator` is a comma or a tab. */
void size_print_separated(const struct size_table *table, char separator, FILE *out);

void size_print_json(const struct size_table *table, FILE *out);
