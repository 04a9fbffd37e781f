/* Matches what DWARF describes with the input's symbols, where the address alone does not tell: in overlays,
 * and at 0, which is also what linkers give to all that they dropped. */
#pragma once

#include "analyzer/dwarf/units.h"
#include "analyzer/size/attribute/addresses.h"
#include "analyzer/size/attribute/symbols.h"

struct debug_matches {
    const struct placement *placement;
    VEC(struct debug_match {
        uint64_t link_addr;
        const struct size_symbol *symbol;
        const struct placed_section *home;
        const struct debug_unit *unit; /* that describes it, or NULL */
        const char *source;
        size_t uses; /* by debug_matches_place */
    })
    symbols;                   /* by link address; none if no address is ambiguous */
    size_symbol_list nameless; /* for the sections of code that start with no symbol */
    address_list bounds;       /* where symbols and sections start and end */
    struct int_map dropped;    /* the sizes of each unit's functions that match no symbol */
};

/* The result borrows the arguments. */
struct debug_matches debug_matches_find(const struct size_input *input, const struct debug_units *units,
                                        const size_symbol_list *symbols);
void debug_matches_free(struct debug_matches *matches);

/* Where a unit's stretch of code at an ambiguous link address is. False if it is not in the input. */
MUST_CHECK bool debug_matches_place(struct debug_matches *matches, const struct debug_unit *unit,
                                    uint64_t link_addr, uint64_t size_bytes, uint64_t *address);

/* Gives each source its variables, and its code at ambiguous addresses. */
void claim_debug_matches(struct claims *claims, struct debug_matches *matches,
                         const struct debug_units *units);

/* Whether the link address is plainly that of something in the input. */
static inline bool debug_address_is_plain(const struct placement *placement, const struct debug_unit *unit,
                                          uint64_t link_addr)
{
    return debug_address_is_live(unit, link_addr) && !placement_is_ambiguous(placement, link_addr);
}

/* GCC's link-time optimiser puts the code of many files in one unit that has no name of its own. */
bool debug_unit_is_artificial(const struct debug_unit *unit);

/* The file that an entry of such a unit came from, or else the unit's name. */
const char *debug_entry_source(const struct debug_unit *unit, const struct debug_entry *entry);

/* Whether the symbol has the entry's name, be it mangled or with a suffix. */
bool debug_entry_names(const struct debug_unit *unit, const struct debug_entry *entry, const char *symbol);

enum variable_place { VARIABLE_NOWHERE, VARIABLE_AT_ADDRESS, VARIABLE_IN_THREAD };

/* Reads a location that is one link address, or one offset in a thread's block. */
enum variable_place debug_variable_place(const struct debug_unit *unit, const struct debug_value *location,
                                         uint64_t *number);
