/* The lists that an entry points to: of the addresses that it covers, and of a variable's locations. */
#pragma once

#include "analyzer/dwarf/entries.h"

struct range_list {
    const struct debug_unit *unit;
    enum debug_section section;
    const uint8_t *start; /* where it is stored */
    struct cursor rest;   /* `failed` tells damage from the end */
    uint64_t base;
};

/* `value` is an entry's DW_AT_ranges. */
struct range_list range_list_open(const struct debug_unit *unit, const struct debug_value *value);

/* The next range of addresses, which is half-open; false at the end. */
bool range_list_next(struct range_list *list, uint64_t *start, uint64_t *end);

/* The bytes of a list in .debug_loc, before DWARF 5. */
struct cursor location_list_bytes(const struct debug_unit *unit, uint64_t offset);
