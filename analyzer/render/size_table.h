/* Prints the rows of `assay size`. Text, CSV and TSV are bloaty's, byte for byte. */
#pragma once

#include "analyzer/size/rows.h"

#include <stdio.h>

enum size_columns { COLUMNS_BOTH, COLUMNS_VM, COLUMNS_FILE };

void size_print_text(const struct size_table *table, enum size_columns columns, FILE *out);

/* Leaves only, and no total. `separator` is a comma or a tab. */
void size_print_separated(const struct size_table *table, char separator, FILE *out);

void size_print_json(const struct size_table *table, FILE *out);
