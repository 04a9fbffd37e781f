/* Decodes debugging entries, by the abbreviations that list their attributes. */
#include "analyzer/dwarf/entries.h"

/* Attributes may take no room, so without a limit a small entry could cost any time. */
enum { ATTRIBUTE_LIMIT = 256 };

static const uint8_t fields_by_attribute[] = {
    [DW_AT_name] = FIELD_NAME,
    [DW_AT_low_pc] = FIELD_LOW_PC,
    [DW_AT_high_pc] = FIELD_HIGH_PC,
    [DW_AT_ranges] = FIELD_RANGES,
    [DW_AT_location] = FIELD_LOCATION,
    [DW_AT_declaration] = FIELD_DECLARATION,
    [DW_AT_stmt_list] = FIELD_STMT_LIST,
    [DW_AT_addr_base] = FIELD_ADDR_BASE,
    [DW_AT_GNU_addr_base] = FIELD_ADDR_BASE,
    [DW_AT_str_offsets_base] = FIELD_STR_OFFSETS_BASE,
    [DW_AT_rnglists_base] = FIELD_RNGLISTS_BASE,
    [DW_AT_GNU_ranges_base] = FIELD_RNGLISTS_BASE,
    [DW_AT_comp_dir] = FIELD_COMP_DIR,
    [DW_AT_dwo_name] = FIELD_DWO_NAME,
    [DW_AT_GNU_dwo_name] = FIELD_DWO_NAME,
    [DW_AT_GNU_dwo_id] = FIELD_DWO_ID,
    [DW_AT_abstract_origin] = FIELD_ORIGIN,
    [DW_AT_specification] = FIELD_SPECIFICATION,
    [DW_AT_linkage_name] = FIELD_LINKAGE_NAME,
    [DW_AT_MIPS_linkage_name] = FIELD_LINKAGE_NAME,
    [DW_AT_producer] = FIELD_PRODUCER,
    [DW_AT_decl_file] = FIELD_DECL_FILE,
    [DW_AT_decl_line] = FIELD_DECL_LINE,
    [DW_AT_call_file] = FIELD_CALL_FILE,
    [DW_AT_call_line] = FIELD_CALL_LINE,
    [DW_AT_object_pointer] = FIELD_OBJECT_POINTER,
    [DW_AT_type] = FIELD_TYPE,
};

/* How a form is stored. The values from 1 to 8 mean a number of that many bytes. */
enum storage {
    UNKNOWN,
    NOTHING = 9,
    ULEB,
    SLEB,
    OFFSET,
    ADDRESS,
    REFERENCE,
    STRING,
    BLOCK,
    BLOCK_1,
    BLOCK_2,
    BLOCK_4,
    BYTES_16
};

static const uint8_t storage_by_form[] = {
    [DW_FORM_data1] = 1,
    [DW_FORM_ref1] = 1,
    [DW_FORM_flag] = 1,
    [DW_FORM_strx1] = 1,
    [DW_FORM_addrx1] = 1,
    [DW_FORM_data2] = 2,
    [DW_FORM_ref2] = 2,
    [DW_FORM_strx2] = 2,
    [DW_FORM_addrx2] = 2,
    [DW_FORM_strx3] = 3,
    [DW_FORM_addrx3] = 3,
    [DW_FORM_data4] = 4,
    [DW_FORM_ref4] = 4,
    [DW_FORM_strx4] = 4,
    [DW_FORM_addrx4] = 4,
    [DW_FORM_ref_sup4] = 4,
    [DW_FORM_data8] = 8,
    [DW_FORM_ref8] = 8,
    [DW_FORM_ref_sig8] = 8,
    [DW_FORM_ref_sup8] = 8,
    [DW_FORM_flag_present] = NOTHING,
    [DW_FORM_implicit_const] = NOTHING,
    [DW_FORM_udata] = ULEB,
    [DW_FORM_ref_udata] = ULEB,
    [DW_FORM_strx] = ULEB,
    [DW_FORM_addrx] = ULEB,
    [DW_FORM_loclistx] = ULEB,
    [DW_FORM_rnglistx] = ULEB,
    [DW_FORM_GNU_addr_index] = ULEB,
    [DW_FORM_GNU_str_index] = ULEB,
    [DW_FORM_sdata] = SLEB,
    [DW_FORM_strp] = OFFSET,
    [DW_FORM_line_strp] = OFFSET,
    [DW_FORM_sec_offset] = OFFSET,
    [DW_FORM_strp_sup] = OFFSET,
    [DW_FORM_GNU_ref_alt] = OFFSET,
    [DW_FORM_GNU_strp_alt] = OFFSET,
    [DW_FORM_addr] = ADDRESS,
    [DW_FORM_ref_addr] = REFERENCE,
    [DW_FORM_string] = STRING,
    [DW_FORM_block] = BLOCK,
    [DW_FORM_exprloc] = BLOCK,
    [DW_FORM_block1] = BLOCK_1,
    [DW_FORM_block2] = BLOCK_2,
    [DW_FORM_block4] = BLOCK_4,
    [DW_FORM_data16] = BYTES_16,
};

static inline struct debug_value read_block(struct cursor *c, uint16_t form, uint64_t size)
{
    struct cursor block = cursor_take(c, size);
    return (struct debug_value){form, cursor_left(&block), block.at};
}

static inline unsigned storage_of(uint64_t form)
{
    return form < COUNT_OF(storage_by_form) ? storage_by_form[form] : UNKNOWN;
}

/* Clang's way to save relocations: an index of an address, and an offset from that. Both go in `number`. */
enum { FORM_LLVM_ADDRX_OFFSET = 0x2001 };

static struct debug_value read_rare_value(struct cursor *c, uint64_t form)
{
    if (form != FORM_LLVM_ADDRX_OFFSET) {
        cursor_fail(c);
        return (struct debug_value){0};
    }
    uint64_t index = cursor_uleb(c);
    return (struct debug_value){form, index << 32 | cursor_number(c, 4)};
}

/* Forced inline: nearly all the time of a walk is spent here. */
__attribute__((always_inline)) static inline struct debug_value read_value(const struct debug_unit *unit,
                                                                           struct cursor *c, uint64_t form)
{
    if (form == DW_FORM_indirect)
        form = cursor_uleb(c);
    unsigned storage = storage_of(form);
    switch (storage) {
    case UNKNOWN:
        return read_rare_value(c, form);
    case NOTHING:
        return (struct debug_value){form, 1};
    case ULEB:
    case SLEB:
        return (struct debug_value){form, cursor_leb(c, storage == SLEB)};
    case OFFSET:
        return (struct debug_value){form, cursor_number(c, unit->offset_bytes)};
    case ADDRESS:
        return (struct debug_value){form, cursor_number(c, unit->address_bytes)};
    case REFERENCE:
        return (struct debug_value){
            form, cursor_number(c, unit->version == 2 ? unit->address_bytes : unit->offset_bytes)};
    case STRING:
        return (struct debug_value){form, 0, (const uint8_t *)cursor_string(c)};
    case BLOCK:
        return read_block(c, form, cursor_uleb(c));
    case BLOCK_1:
    case BLOCK_2:
    case BLOCK_4:
        return read_block(c, form, cursor_number(c, 1U << (storage - BLOCK_1)));
    case BYTES_16:
        return read_block(c, form, 16);
    default:
        return (struct debug_value){form, cursor_number(c, storage)};
    }
}

struct debug_value debug_value_read(const struct debug_unit *unit, struct cursor *c, uint64_t form)
{
    return read_value(unit, c, form);
}

static uint64_t table_entry(const struct debug_unit *unit, enum debug_section section, uint64_t base,
                            uint64_t index, unsigned size, uint64_t otherwise)
{
    struct cursor c = cursor_from(unit->sections->bytes[section], base + index * size);
    uint64_t entry = cursor_number(&c, size);
    return c.failed ? otherwise : entry;
}

uint64_t debug_unit_address(const struct debug_unit *unit, uint64_t index)
{
    return table_entry(unit, DEBUG_ADDR, unit->addr_base, index, unit->address_bytes, 0);
}

static inline bool is_string_index(uint64_t form)
{
    return form == DW_FORM_strx || form == DW_FORM_GNU_str_index ||
           (form >= DW_FORM_strx1 && form <= DW_FORM_strx4);
}

/* Finds a string that is stored in a section of this file. */
static inline bool locate_string(const struct debug_unit *unit, const struct debug_value *value,
                                 enum debug_section *section, uint64_t *offset)
{
    uint16_t form = value->form;
    *section = form == DW_FORM_line_strp ? DEBUG_LINE_STR : DEBUG_STR;
    if (form == DW_FORM_strp || form == DW_FORM_line_strp)
        *offset = value->number;
    else if (is_string_index(form))
        *offset = table_entry(unit, DEBUG_STR_OFFSETS, unit->str_offsets_base, value->number,
                              unit->offset_bytes, UINT64_MAX);
    else
        return false;
    return *offset < cursor_left(&unit->sections->bytes[*section]);
}

const char *debug_value_string(const struct debug_unit *unit, const struct debug_value *value)
{
    enum debug_section section;
    uint64_t offset;
    if (value->form == DW_FORM_string)
        return (const char *)value->bytes;
    if (value->form == DW_FORM_strp_sup || value->form == DW_FORM_GNU_strp_alt) {
        const struct cursor *shared = &unit->sections->shared_strings;
        return value->number < cursor_left(shared) ? (const char *)shared->at + value->number : NULL;
    }
    return locate_string(unit, value, &section, &offset)
               ? (const char *)unit->sections->bytes[section].at + offset
               : NULL;
}

const char *debug_entry_string(const struct debug_unit *unit, const struct debug_entry *entry,
                               enum debug_field field)
{
    const char *text =
        debug_entry_field(entry, field) ? debug_value_string(unit, &entry->fields[field]) : NULL;
    return text && *text ? text : NULL;
}

bool debug_value_address(const struct debug_unit *unit, const struct debug_value *value, uint64_t *address)
{
    uint16_t form = value->form;
    if (form == FORM_LLVM_ADDRX_OFFSET) {
        *address = debug_unit_address(unit, value->number >> 32) + (uint32_t)value->number;
        return true;
    }
    bool indexed = form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
                   (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
    *address = indexed ? debug_unit_address(unit, value->number) : value->number;
    return indexed || form == DW_FORM_addr;
}

/* The size of a value that can be passed over unread, or -1. */
static int skippable_bytes(const struct debug_unit *unit, uint64_t form)
{
    unsigned storage = storage_of(form);
    if (storage == UNKNOWN || form == DW_FORM_strp || form == DW_FORM_line_strp || is_string_index(form))
        return -1;
    return storage < NOTHING    ? (int)storage
           : storage == NOTHING ? 0
           : storage == OFFSET  ? unit->offset_bytes
           : storage == ADDRESS ? unit->address_bytes
                                : -1;
}

static bool read_abbreviation(struct abbreviation_table *table, const struct debug_unit *unit,
                              struct cursor *c, uint64_t code)
{
    struct abbreviation entry = {code, (uint32_t)table->steps.count, .tag = (uint16_t)cursor_uleb(c)};
    entry.has_children = cursor_number(c, 1) != 0;
    unsigned field_limit = unit->sections->purpose == DEBUG_FOR_SIZES ? FIELD_LINKAGE_NAME : FIELD_COUNT;
    for (unsigned count = 0;; count++) {
        uint64_t attribute = cursor_uleb(c);
        uint64_t form = cursor_uleb(c);
        if (attribute == 0 && form == 0)
            break;
        if (count == ATTRIBUTE_LIMIT || (attribute | form) > UINT16_MAX)
            return false;
        uint64_t implicit_value = form == DW_FORM_implicit_const ? cursor_leb(c, true) : 0;
        uint8_t field = attribute < COUNT_OF(fields_by_attribute) ? fields_by_attribute[attribute] : 0;
        field = field < field_limit ? field : 0;
        int size = field ? -1 : skippable_bytes(unit, form);
        if (size >= 0) {
            entry.closing_bytes += size;
        } else {
            VEC_PUSH(&table->steps, {entry.closing_bytes, form, field, implicit_value});
            entry.step_count++;
            entry.closing_bytes = 0;
        }
    }
    VEC_PUSH(&table->entries, entry);
    return true;
}

static int code_order(const void *a, const void *b)
{
    return ORDER(((const struct abbreviation *)a)->code, ((const struct abbreviation *)b)->code);
}

bool abbreviation_table_read(struct abbreviation_table *table, const struct debug_unit *unit, struct cursor c)
{
    table->bytes = c;
    bool in_order = true;
    for (uint64_t code, last = 0; cursor_left(&c) && (code = cursor_uleb(&c)) != 0; last = code) {
        if (!read_abbreviation(table, unit, &c, code))
            return false;
        in_order &= code > last;
    }
    table->bytes.end = c.at;
    if (!in_order)
        VEC_SORT(&table->entries, code_order);
    return !c.failed;
}

void abbreviation_table_free(struct abbreviation_table *table)
{
    VEC_FREE(&table->entries);
    VEC_FREE(&table->steps);
}

static const struct abbreviation *find_abbreviation(const struct abbreviation_table *table, uint64_t code)
{
    /* Compilers number them from 1. */
    const struct abbreviation *entries = table->entries.items;
    if (code - 1 < table->entries.count && entries[code - 1].code == code)
        return &entries[code - 1];
    size_t count = VEC_COUNT_UP_TO(&table->entries, code, code);
    return count && entries[count - 1].code == code ? &entries[count - 1] : NULL;
}

bool debug_entry_read(const struct debug_unit *unit, struct cursor *c, struct debug_entry *entry,
                      debug_string_visitor *visit, void *context)
{
    uint64_t code = cursor_uleb(c);
    if (code == 0)
        return false;
    const struct abbreviation *abbreviation = find_abbreviation(unit->abbreviations, code);
    if (!abbreviation) {
        cursor_fail(c);
        return false;
    }
    entry->has_children = abbreviation->has_children;
    entry->tag = abbreviation->tag;
    entry->present = 0;
    struct cursor local = {c->at, c->end, c->big_endian}; /* which can stay in registers */
    for (uint32_t i = 0; i < abbreviation->step_count; i++) {
        const struct abbreviation_step *step =
            &unit->abbreviations->steps.items[abbreviation->first_step + i];
        cursor_skip(&local, step->skipped_bytes);
        struct debug_value value = read_value(unit, &local, step->form);
        enum debug_section section;
        uint64_t offset;
        if (visit && locate_string(unit, &value, &section, &offset))
            visit(context, section, offset);
        if (value.form == DW_FORM_implicit_const)
            value.number = step->implicit_value;
        entry->fields[step->field] = value;
        entry->present |= 1U << step->field;
    }
    cursor_skip(&local, abbreviation->closing_bytes);
    c->at = local.at;
    c->failed = local.failed;
    return !local.failed;
}
