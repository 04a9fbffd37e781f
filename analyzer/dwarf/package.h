/* A .dwp file: the .dwo files of a program, laid end to end in each section, with an index. */
#pragma once

#include "analyzer/dwarf/sections.h"
#include "common/base/map.h"

struct debug_package {
    struct debug_sections sections;
    struct int_map rows_by_id;
    uint32_t version, column_count;
    struct cursor columns, offsets, sizes;
};

/* Fills a zeroed struct, which borrows `file` and is freed whatever the result. */
MUST_CHECK bool debug_package_read(struct debug_package *package, const struct elf_file *file,
                                   enum debug_purpose purpose, struct error *err);
void debug_package_free(struct debug_package *package);

/* The sections of the .dwo file that had this unit, which borrow the package's. False if none had. */
MUST_CHECK bool debug_package_find(const struct debug_package *package, uint64_t id,
                                   struct debug_sections *sections);
