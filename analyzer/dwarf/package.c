/* Reads .debug_cu_index: version 2, which is GNU's for DWARF 4, and version 5. */
#include "analyzer/dwarf/package.h"

enum { CELL_BYTES = 4, ID_BYTES = 8, COLUMN_LIMIT = 16 };
enum { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };

bool debug_package_read(struct debug_package *package, const struct elf_file *file,
                        enum debug_purpose purpose, struct error *err)
{
    if (!debug_sections_read(&package->sections, file, purpose, true, err))
        return false;
    struct cursor c = package->sections.bytes[DEBUG_CU_INDEX];
    if (!cursor_left(&c))
        return fail(err, "%s lists no units; for DWARF 5, make it with llvm-dwp", package->sections.path);
    struct cursor short_version = c;
    package->version = cursor_number(&c, 4) == 2 ? 2 : (uint32_t)cursor_number(&short_version, 2);
    package->column_count = (uint32_t)cursor_number(&c, 4);
    uint64_t row_count = cursor_number(&c, 4), slot_count = cursor_number(&c, 4);
    if ((package->version != 2 && package->version != 5) || package->column_count > COLUMN_LIMIT)
        cursor_fail(&c);
    uint64_t row_bytes = (uint64_t)package->column_count * CELL_BYTES;
    struct cursor ids = cursor_take(&c, slot_count * ID_BYTES);
    struct cursor rows = cursor_take(&c, slot_count * CELL_BYTES);
    package->columns = cursor_take(&c, row_bytes);
    package->offsets = cursor_take(&c, row_count * row_bytes);
    package->sizes = cursor_take(&c, row_count * row_bytes);
    if (c.failed)
        return debug_sections_damaged(&package->sections, DEBUG_CU_INDEX, err);
    while (cursor_left(&rows)) {
        uint64_t id = cursor_number(&ids, ID_BYTES), row = cursor_number(&rows, CELL_BYTES);
        if (row && row <= row_count)
            *int_map_slot(&package->rows_by_id, id) = row - 1;
    }
    return true;
}

void debug_package_free(struct debug_package *package)
{
    int_map_free(&package->rows_by_id);
    debug_sections_free(&package->sections);
}

/* DEBUG_SECTION_COUNT for a column that is not read. */
static enum debug_section section_of(const struct debug_package *package, uint64_t column)
{
    switch (column) {
    case COLUMN_INFO:
        return DEBUG_INFO;
    case COLUMN_ABBREV:
        return DEBUG_ABBREV;
    case COLUMN_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case COLUMN_RNGLISTS:
        return package->version >= 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

bool debug_package_find(const struct debug_package *package, uint64_t id, struct debug_sections *sections)
{
    const uint64_t *row = int_map_find(&package->rows_by_id, id);
    if (!row)
        return false;
    *sections = (struct debug_sections){package->sections.path, package->sections.purpose};
    sections->bytes[DEBUG_STR] = package->sections.bytes[DEBUG_STR];
    uint64_t start = *row * package->column_count * CELL_BYTES;
    struct cursor offsets = cursor_from(package->offsets, start), sizes = cursor_from(package->sizes, start);
    for (struct cursor columns = package->columns; cursor_left(&columns);) {
        enum debug_section section = section_of(package, cursor_number(&columns, CELL_BYTES));
        uint64_t offset = cursor_number(&offsets, CELL_BYTES), size = cursor_number(&sizes, CELL_BYTES);
        if (section == DEBUG_SECTION_COUNT)
            continue;
        struct cursor rest = cursor_from(package->sections.bytes[section], offset);
        sections->bytes[section] = cursor_take(&rest, size);
        sections->total_bytes += cursor_left(&sections->bytes[section]);
    }
    return true;
}
