/* All the units of a file. */
#pragma once

#include "analyzer/dwarf/entries.h"

struct debug_units {
    struct debug_sections sections;
    VEC(struct debug_unit) units; /* those of .debug_info, then of .debug_types */
    struct int_map by_offset;     /* in .debug_info, to an index */
    VEC(struct abbreviation_table *) tables;
    struct string_pool names;
};

/* Fills a zeroed struct, which borrows `file`, must not move, and is freed whatever the result. */
MUST_CHECK bool debug_units_read(struct debug_units *units, const struct elf_file *file, struct error *err);
void debug_units_free(struct debug_units *units);
