/* A unit of DWARF 2 to 5, and the entries in it. Unlike libdw, this tells where each string and
 * list is stored, and lets many threads read at once. */
#pragma once

#include "analyzer/dwarf/sections.h"
#include "common/base/map.h"

#include <dwarf.h>

/* An abbreviation is compiled into steps. Attributes that are of no interest, and whose size is known,
 * need none: they are stepped over together. */
struct abbreviation {
    uint64_t code;
    uint32_t first_step;
    uint16_t step_count;
    uint16_t closing_bytes; /* to skip after the last step */
    uint16_t tag;
    bool has_children;
};

struct abbreviation_step {
    uint16_t skipped_bytes; /* before the attribute */
    uint16_t form;
    uint8_t field; /* 0 if the attribute is read only for its size, or as a string */
    uint64_t implicit_value;
};

/* It serves the units that have the same sizes of addresses and offsets. */
struct abbreviation_table {
    struct cursor bytes;
    VEC(struct abbreviation) entries; /* by code */
    VEC(struct abbreviation_step) steps;
};

/* One attribute as stored: `number` may still be an index, or an offset into another section. */
struct debug_value {
    uint16_t form;
    uint64_t number;
    const uint8_t *bytes; /* of a block, whose size is in `number`, or of a string stored in place */
};

enum debug_field {
    FIELD_NAME = 1,
    FIELD_LOW_PC,
    FIELD_HIGH_PC,
    FIELD_RANGES,
    FIELD_LOCATION,
    FIELD_DECLARATION,
    FIELD_STMT_LIST,
    FIELD_ADDR_BASE,
    FIELD_STR_OFFSETS_BASE,
    FIELD_RNGLISTS_BASE,
    FIELD_COMP_DIR,
    FIELD_DWO_NAME,
    FIELD_DWO_ID,
    FIELD_ORIGIN,
    FIELD_SPECIFICATION,
    /* The rest are read only with DEBUG_FOR_SOURCE. */
    FIELD_LINKAGE_NAME,
    FIELD_PRODUCER,
    FIELD_DECL_FILE,
    FIELD_DECL_LINE,
    FIELD_CALL_FILE,
    FIELD_CALL_LINE,
    FIELD_OBJECT_POINTER,
    FIELD_TYPE,
    FIELD_COUNT
};

/* An entry, with only the attributes that have a field. */
struct debug_entry {
    uint16_t tag;
    bool has_children;
    uint32_t present; /* a bit for each field */
    struct debug_value fields[FIELD_COUNT];
};

struct debug_unit {
    const struct debug_units *siblings; /* which it is one of */
    const struct debug_sections *sections;
    const struct abbreviation_table *abbreviations;
    enum debug_section section;
    struct cursor whole, entries;
    const char *name;   /* of its source file; NULL if nothing tells */
    const char *folder; /* where the compiler ran, or NULL */
    uint8_t version, address_bytes, offset_bytes;
    bool has_lines;
    uint64_t base_address, lines_offset, addr_base, str_offsets_base, rnglists_base;
    /* Under -gsplit-dwarf the program has only a skeleton, whose entries are a split unit in another file. */
    const char *split_file;            /* of a skeleton; otherwise NULL */
    uint64_t id;                       /* which the two share */
    const struct debug_unit *split;    /* of a skeleton, once debug_info_entries has found it */
    const struct debug_unit *skeleton; /* of that split unit */
    bool is_split, split_was_sought;
};

/* Fills a zeroed table from the start of `c`, for `unit`. The caller frees it whatever the result. */
MUST_CHECK bool abbreviation_table_read(struct abbreviation_table *table, const struct debug_unit *unit,
                                        struct cursor c);
void abbreviation_table_free(struct abbreviation_table *table);

/* Told of each string that an entry keeps in another section. */
typedef void debug_string_visitor(void *context, enum debug_section section, uint64_t offset);

/* Reads the next entry; false for the null one that ends a list of children, or once `c` has failed. */
bool debug_entry_read(const struct debug_unit *unit, struct cursor *c, struct debug_entry *entry,
                      debug_string_visitor *visit, void *context);

static inline const struct debug_value *debug_entry_field(const struct debug_entry *entry,
                                                          enum debug_field field)
{
    return entry->present & (1U << field) ? &entry->fields[field] : NULL;
}

/* The field as a string, or NULL; and as a number, or 0. */
const char *debug_entry_string(const struct debug_unit *unit, const struct debug_entry *entry,
                               enum debug_field field);

static inline uint64_t debug_entry_number(const struct debug_entry *entry, enum debug_field field)
{
    return debug_entry_field(entry, field) ? entry->fields[field].number : 0;
}

struct debug_value debug_value_read(const struct debug_unit *unit, struct cursor *c, uint64_t form);

/* NULL if the value is no string, or is in a supplementary file that is missing. */
const char *debug_value_string(const struct debug_unit *unit, const struct debug_value *value);

/* False if the value is no address. */
MUST_CHECK bool debug_value_address(const struct debug_unit *unit, const struct debug_value *value,
                                    uint64_t *address);

/* An entry of .debug_addr, or 0. */
uint64_t debug_unit_address(const struct debug_unit *unit, uint64_t index);

static inline uint64_t debug_unit_last_address(const struct debug_unit *unit)
{
    return UINT64_MAX >> ((64U - 8U * unit->address_bytes) % 64);
}

/* Linkers put 0, or all ones, in place of the address of code that they dropped. */
static inline bool debug_address_is_live(const struct debug_unit *unit, uint64_t address)
{
    return address != 0 && address < debug_unit_last_address(unit) - 1;
}
