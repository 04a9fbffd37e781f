/* All the units of a file, and the references between their entries. */
#pragma once

#include "analyzer/dwarf/entries.h"

struct debug_units {
    struct debug_sections sections;
    VEC(struct debug_unit) units; /* those of .debug_info, then of .debug_types */
    struct int_map by_offset;     /* in .debug_info, to an index */
    VEC(struct abbreviation_table *) tables;
    struct string_pool names;
    const struct debug_units *supplement; /* what dwz moved out of these, or NULL */
};

/* Fills in the rest of a struct that has its sections, must not move, and is freed whatever the result.
 * On damage, it keeps the units before that. */
MUST_CHECK bool debug_units_list(struct debug_units *units, bool split, struct error *err);
void debug_units_free(struct debug_units *units);

/* Where an entry is. */
struct debug_reference {
    const struct debug_unit *unit;
    const uint8_t *at;
};

/* False if the value is no reference, is to a type unit, or leads nowhere. */
MUST_CHECK bool debug_value_reference(const struct debug_unit *unit, const struct debug_value *value,
                                      struct debug_reference *target);

/* Returns what follows the entry in its unit. A damaged entry reads as one without tag or attributes. */
struct cursor debug_reference_read(struct debug_reference reference, struct debug_entry *entry);
