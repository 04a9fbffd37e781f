/* Lists the units of a file: their headers, abbreviations and names. */
#include "analyzer/dwarf/units.h"

#include "analyzer/dwarf/lines.h"

struct reader {
    struct debug_units *units;
    bool split;
    struct int_map tables_by_offset;
    uint64_t abbreviation_bytes; /* parsed so far */
};

static const struct abbreviation_table *abbreviations_at(struct reader *r, const struct debug_unit *unit,
                                                         uint64_t offset)
{
    struct cursor section = r->units->sections.bytes[DEBUG_ABBREV];
    if (offset > cursor_left(&section))
        return NULL;
    uint64_t key = offset << 16 | (uint64_t)unit->address_bytes << 8 | unit->offset_bytes;
    const uint64_t *known = int_map_find(&r->tables_by_offset, key);
    if (known)
        return r->units->tables.items[*known];
    *int_map_slot(&r->tables_by_offset, key) = r->units->tables.count;
    struct abbreviation_table *table = xcalloc(1, sizeof *table);
    VEC_PUSH(&r->units->tables, table);
    if (!abbreviation_table_read(table, unit, cursor_from(section, offset)))
        return NULL;
    /* Tables that overlap each other many times over are not a compiler's work. */
    r->abbreviation_bytes += cursor_left(&table->bytes);
    return r->abbreviation_bytes <= 8 * cursor_left(&section) ? table : NULL;
}

/* Leaves `c` at the first entry, and returns the offset of the unit's abbreviations. */
static uint64_t read_header(struct debug_unit *unit, struct cursor *c)
{
    uint64_t version = cursor_number(c, 2);
    uint64_t kind = unit->section == DEBUG_TYPES ? DW_UT_type : DW_UT_compile;
    if (version >= 5) {
        kind = cursor_number(c, 1);
        unit->address_bytes = cursor_number(c, 1);
    }
    uint64_t abbreviations = cursor_number(c, unit->offset_bytes);
    if (version < 5)
        unit->address_bytes = cursor_number(c, 1);
    if (kind == DW_UT_type || kind == DW_UT_split_type)
        cursor_skip(c, 8 + unit->offset_bytes);
    else if (kind == DW_UT_skeleton || kind == DW_UT_split_compile)
        unit->id = cursor_number(c, 8);
    if (version < 2 || version > 5 || unit->address_bytes == 0 || unit->address_bytes > 8)
        cursor_fail(c);
    unit->version = version;
    return abbreviations;
}

/* A split unit's tables have no base: they start after their headers. */
static void read_bases(struct debug_unit *unit, const struct debug_entry *root)
{
    unit->addr_base = debug_entry_number(root, FIELD_ADDR_BASE);
    unit->str_offsets_base = debug_entry_number(root, FIELD_STR_OFFSETS_BASE);
    unit->rnglists_base = debug_entry_number(root, FIELD_RNGLISTS_BASE);
    if (unit->is_split && unit->version >= 5) {
        unsigned length_bytes = unit->offset_bytes == 8 ? 12 : 4;
        unit->str_offsets_base = length_bytes + 4;
        unit->rnglists_base = length_bytes + 8;
    }
}

static bool read_root(struct debug_unit *unit)
{
    struct cursor c = unit->entries;
    struct debug_entry root;
    if (!cursor_left(&c) || !debug_entry_read(unit, &c, &root, NULL, NULL))
        return !c.failed;
    read_bases(unit, &root);
    unit->has_lines = !unit->is_split && debug_entry_field(&root, FIELD_STMT_LIST);
    unit->lines_offset = debug_entry_number(&root, FIELD_STMT_LIST);
    const struct debug_value *low_pc = debug_entry_field(&root, FIELD_LOW_PC);
    if (low_pc && !debug_value_address(unit, low_pc, &unit->base_address))
        unit->base_address = 0;
    unit->name = debug_entry_string(unit, &root, FIELD_NAME);
    unit->folder = debug_entry_string(unit, &root, FIELD_COMP_DIR);
    unit->split_file = unit->is_split ? NULL : debug_entry_string(unit, &root, FIELD_DWO_NAME);
    unit->id = unit->id ?: debug_entry_number(&root, FIELD_DWO_ID);
    return true;
}

static bool read_section(struct reader *r, enum debug_section section, struct error *err)
{
    const struct debug_sections *sections = &r->units->sections;
    for (struct cursor rest = sections->bytes[section]; cursor_left(&rest);) {
        struct debug_unit unit = {r->units, sections, .section = section, .whole = rest,
                                  .is_split = r->split};
        unit.entries = cursor_unit(&rest, &unit.offset_bytes);
        unit.whole.end = rest.at;
        uint64_t abbreviations = read_header(&unit, &unit.entries);
        if (unit.entries.failed)
            return debug_sections_damaged(sections, section, err);
        if (!(unit.abbreviations = abbreviations_at(r, &unit, abbreviations)))
            return debug_sections_damaged(sections, DEBUG_ABBREV, err);
        if (!read_root(&unit))
            return debug_sections_damaged(sections, section, err);
        if (section == DEBUG_INFO)
            *int_map_slot(&r->units->by_offset, (uint64_t)(unit.whole.at - sections->bytes[section].at)) =
                r->units->units.count;
        VEC_PUSH(&r->units->units, unit);
    }
    return true;
}

static const char *first_source_file(struct debug_units *units, const struct debug_unit *unit,
                                     uint64_t *work_left)
{
    struct line_table table;
    struct buffer path = {0};
    if (line_table_open(&table, unit, work_left))
        line_table_path(&table, table.version >= 5 ? 0 : 1, &path);
    line_table_close(&table);
    const char *name = path.size ? string_pool_intern(&units->names, path.data) : NULL;
    buffer_free(&path);
    return name;
}

/* Type, partial and skeleton units have no name. Each takes that of a unit with the same line table,
 * or else of the table's first file. */
static void name_the_nameless(struct debug_units *units)
{
    struct int_map named_by_lines = {0};
    VEC_EACH (unit, &units->units)
        if (unit->name && unit->has_lines)
            *int_map_slot(&named_by_lines, unit->lines_offset) = (uint64_t)(unit - units->units.items);
    uint64_t work_left = 2 * cursor_left(&units->sections.bytes[DEBUG_LINE]);
    VEC_EACH (unit, &units->units) {
        if (unit->name || !unit->has_lines)
            continue;
        const uint64_t *sibling = int_map_find(&named_by_lines, unit->lines_offset);
        unit->name = sibling ? units->units.items[*sibling].name : first_source_file(units, unit, &work_left);
        if (!sibling)
            *int_map_slot(&named_by_lines, unit->lines_offset) = (uint64_t)(unit - units->units.items);
    }
    int_map_free(&named_by_lines);
}

bool debug_units_list(struct debug_units *units, bool split, struct error *err)
{
    struct reader reader = {units, split};
    bool ok = read_section(&reader, DEBUG_INFO, err) && read_section(&reader, DEBUG_TYPES, err);
    if (ok && units->sections.purpose == DEBUG_FOR_SIZES)
        name_the_nameless(units);
    int_map_free(&reader.tables_by_offset);
    return ok;
}

/* The unit of .debug_info that holds `offset`. */
static const struct debug_unit *unit_at(const struct debug_units *units, uint64_t offset)
{
    struct cursor info = units->sections.bytes[DEBUG_INFO];
    if (offset >= cursor_left(&info))
        return NULL;
    struct {
        const struct debug_unit *items;
        size_t count;
    } in_info = {units->units.items, units->by_offset.count};
    size_t count = VEC_COUNT_UP_TO(&in_info, whole.at, info.at + offset);
    return count ? &in_info.items[count - 1] : NULL;
}

bool debug_value_reference(const struct debug_unit *unit, const struct debug_value *value,
                           struct debug_reference *target)
{
    uint16_t form = value->form;
    struct cursor from = unit->whole;
    bool is_shared = form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
    if (is_shared || form == DW_FORM_ref_addr) {
        const struct debug_units *units = is_shared ? unit->siblings->supplement : unit->siblings;
        if (!units || !(unit = unit_at(units, value->number)))
            return false;
        from = units->sections.bytes[DEBUG_INFO];
    } else if (form < DW_FORM_ref1 || form > DW_FORM_ref_udata) {
        return false;
    }
    *target = (struct debug_reference){unit, cursor_from(from, value->number).at};
    return target->at >= unit->entries.at && target->at < unit->entries.end;
}

struct cursor debug_reference_read(struct debug_reference reference, struct debug_entry *entry)
{
    struct cursor rest = reference.unit->entries;
    rest.at = reference.at;
    if (!debug_entry_read(reference.unit, &rest, entry, NULL, NULL)) {
        *entry = (struct debug_entry){0};
        cursor_fail(&rest);
    }
    return rest;
}

void debug_units_free(struct debug_units *units)
{
    VEC_EACH (table, &units->tables) {
        abbreviation_table_free(*table);
        free(*table);
    }
    VEC_FREE(&units->tables);
    VEC_FREE(&units->units);
    int_map_free(&units->by_offset);
    string_pool_free(&units->names);
    debug_sections_free(&units->sections);
}
