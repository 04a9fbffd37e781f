/* Names tell apart what addresses do not. Code that has no name is matched by where it ends. */
#include "analyzer/size/attribute/debug_matches.h"

#include "analyzer/dwarf/ranges.h"
#include "common/base/text.h"

#include <sys/param.h>

/* An assembler may pad a section to a whole word. */
enum { PADDING_BYTES = 3, REFERENCE_LIMIT = 8, ALIAS_LIMIT = 256, NAME_LIMIT_BYTES = 1024 };

bool debug_unit_is_artificial(const struct debug_unit *unit)
{
    return unit->name && text_equal(unit->name, "<artificial>");
}

/* Moves to the entry that this one is an instance or the definition of. */
static bool follow(const struct debug_unit **unit, struct debug_entry *entry)
{
    const struct debug_value *link =
        debug_entry_field(entry, FIELD_ORIGIN) ?: debug_entry_field(entry, FIELD_SPECIFICATION);
    struct debug_reference target;
    if (!link || !debug_value_reference(*unit, link, &target))
        return false;
    *unit = target.unit;
    debug_reference_read(target, entry);
    return true;
}

const char *debug_entry_source(const struct debug_unit *unit, const struct debug_entry *entry)
{
    const struct debug_unit *origin = unit;
    struct debug_entry reached = *entry;
    for (unsigned i = 0;
         i < REFERENCE_LIMIT && debug_unit_is_artificial(origin) && follow(&origin, &reached);)
        i++;
    return origin->name ?: unit->name;
}

static const char *name_of(const struct debug_unit *unit, const struct debug_entry *entry)
{
    struct debug_entry reached = *entry;
    for (unsigned i = 0; i < REFERENCE_LIMIT && !debug_entry_field(&reached, FIELD_NAME); i++)
        if (!follow(&unit, &reached))
            break;
    return debug_entry_string(unit, &reached, FIELD_NAME);
}

bool debug_entry_names(const struct debug_unit *unit, const struct debug_entry *entry, const char *symbol)
{
    const char *name = name_of(unit, entry);
    if (!name)
        return false;
    name += *name == '~';
    size_t length = strnlen(name, NAME_LIMIT_BYTES);
    const char *arguments = memchr(name, '<', length);
    length = arguments ? (size_t)(arguments - name) : length;
    bool is_mangled = text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
    char *spelled = is_mangled ? xformat("%zu%.*s", length, (int)length, name) : xmemdup(name, length);
    const char *found = memmem(symbol, strnlen(symbol, NAME_LIMIT_BYTES), spelled, strlen(spelled));
    free(spelled);
    /* A static variable is "count.0" to GCC, and "function.count" to Clang. */
    return found && (is_mangled || ((found == symbol || found[-1] == '.') &&
                                    (found[length] == '\0' || found[length] == '.')));
}

enum variable_place debug_variable_place(const struct debug_unit *unit, const struct debug_value *location,
                                         uint64_t *number)
{
    struct cursor rest = {location->bytes, location->bytes + location->number, unit->entries.big_endian};
    uint64_t operation = cursor_number(&rest, 1);
    bool is_address =
        operation == DW_OP_addr || operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index;
    if (operation == DW_OP_addr)
        *number = cursor_number(&rest, unit->address_bytes);
    else if (operation == DW_OP_const4u || operation == DW_OP_const8u)
        *number = cursor_number(&rest, operation == DW_OP_const4u ? 4 : 8);
    else if (is_address || operation == DW_OP_constx || operation == DW_OP_GNU_const_index)
        *number = debug_unit_address(unit, cursor_uleb(&rest));
    else
        return VARIABLE_NOWHERE;
    operation = cursor_left(&rest) ? cursor_number(&rest, 1) : DW_OP_nop;
    /* Clang merges small variables into one block. */
    if (operation == DW_OP_plus_uconst && *number)
        *number += cursor_uleb(&rest);
    if (rest.failed || cursor_left(&rest))
        return VARIABLE_NOWHERE;
    if (operation == DW_OP_form_tls_address || operation == DW_OP_GNU_push_tls_address)
        return VARIABLE_IN_THREAD;
    return is_address && (operation == DW_OP_nop || operation == DW_OP_plus_uconst) ? VARIABLE_AT_ADDRESS
                                                                                    : VARIABLE_NOWHERE;
}

/* The symbols at one link address. */
struct candidates {
    struct debug_match *first, *end;
};

static struct candidates candidates_at(struct debug_matches *matches, uint64_t link_addr)
{
    size_t end = VEC_COUNT_UP_TO(&matches->symbols, link_addr, link_addr), first = end;
    while (first && end - first < ALIAS_LIMIT && matches->symbols.items[first - 1].link_addr == link_addr)
        first--;
    return (struct candidates){matches->symbols.items + first, matches->symbols.items + end};
}

static uint64_t dropped_key(const struct debug_unit *unit, uint64_t size_bytes)
{
    return hash_bytes((uint64_t[]){(uintptr_t)unit, size_bytes}, 2 * sizeof(uint64_t));
}

static bool is_about(uint64_t size_bytes, const struct size_symbol *symbol)
{
    return size_bytes + PADDING_BYTES - symbol->size_bytes <= 2 * PADDING_BYTES;
}

/* `size_bytes` is 0 for a variable. */
static bool match(struct debug_matches *matches, const struct debug_unit *unit,
                  const struct debug_entry *entry, uint64_t link_addr, uint64_t size_bytes)
{
    bool is_plain = debug_address_is_plain(matches->placement, unit, link_addr);
    struct candidates all = candidates_at(matches, link_addr);
    for (struct debug_match *it = all.first; it < all.end; it++) {
        if (it->unit || (size_bytes && !it->symbol->is_unsized && !is_about(size_bytes, it->symbol)) ||
            !(is_plain || debug_entry_names(unit, entry, it->symbol->name)))
            continue;
        /* Its aliases too, lest they be taken for code that no entry names. */
        for (struct debug_match *alias = all.first; alias < all.end; alias++) {
            if (alias->symbol->start == it->symbol->start && !alias->unit) {
                alias->unit = unit->skeleton ?: unit;
                alias->source = debug_entry_source(unit, entry);
            }
        }
        return true;
    }
    return false;
}

typedef void range_visitor(void *context, uint64_t start, uint64_t size_bytes);

static void visit_ambiguous_ranges(const struct debug_matches *matches, const struct debug_unit *unit,
                                   const struct debug_entry *entry, uint64_t *ranges_left,
                                   range_visitor *visit, void *context)
{
    const struct debug_value *low = debug_entry_field(entry, FIELD_LOW_PC);
    const struct debug_value *high = debug_entry_field(entry, FIELD_HIGH_PC);
    uint64_t start, end;
    if (low && high && debug_value_address(unit, low, &start)) {
        end = debug_value_address(unit, high, &end) ? end : start + high->number;
        if (end > start && placement_is_ambiguous(matches->placement, start))
            visit(context, start, end - start);
    }
    if (!debug_entry_field(entry, FIELD_RANGES))
        return;
    for (struct range_list list = range_list_open(unit, &entry->fields[FIELD_RANGES]);
         *ranges_left && range_list_next(&list, &start, &end); --*ranges_left)
        if (end > start && placement_is_ambiguous(matches->placement, start))
            visit(context, start, end - start);
}

struct visit {
    struct debug_matches *matches;
    const struct debug_unit *unit;
    const struct debug_entry *entry;
    struct claims *claims;
};

static void match_function(void *context, uint64_t start, uint64_t size_bytes)
{
    const struct visit *v = context;
    if (!match(v->matches, v->unit, v->entry, start, size_bytes))
        int_map_slot(&v->matches->dropped, dropped_key(v->unit->skeleton ?: v->unit, size_bytes));
}

static void match_entries(struct debug_matches *matches, const struct debug_unit *unit, uint64_t *ranges_left)
{
    struct debug_entry entry;
    for (struct cursor rest = unit->entries; cursor_left(&rest);) {
        if (!debug_entry_read(unit, &rest, &entry, NULL, NULL))
            continue;
        const struct debug_value *location = debug_entry_field(&entry, FIELD_LOCATION);
        uint64_t link_addr;
        if (entry.tag == DW_TAG_subprogram)
            visit_ambiguous_ranges(matches, unit, &entry, ranges_left, match_function,
                                   &(struct visit){matches, unit, &entry});
        else if (entry.tag == DW_TAG_variable && location && location->bytes &&
                 debug_variable_place(unit, location, &link_addr) == VARIABLE_AT_ADDRESS)
            match(matches, unit, &entry, link_addr, 0);
    }
}

static int link_order(const void *left, const void *right)
{
    const struct debug_match *a = left, *b = right;
    return ORDER(a->link_addr, b->link_addr)
               ?: ORDER(a->home->section, b->home->section) ?: ORDER(a->symbol, b->symbol);
}

static void add_nameless(struct debug_matches *matches)
{
    const struct placement *placement = matches->placement;
    VEC_RESERVE(&matches->nameless, placement->sections.count);
    VEC_EACH (placed, &placement->sections) {
        const GElf_Shdr *header = &placed->section->header;
        if (!(header->sh_flags & SHF_EXECINSTR) || !placement_is_ambiguous(placement, header->sh_addr) ||
            address_list_rank(&matches->bounds, placed->start) <
                address_list_rank(&matches->bounds, placed->start + 1))
            continue;
        VEC_PUSH(&matches->nameless, {"", placed->start, .is_code = true});
        VEC_PUSH(&matches->symbols,
                 {header->sh_addr, &matches->nameless.items[matches->nameless.count - 1], placed});
    }
}

struct debug_matches debug_matches_find(const struct size_input *input, const struct debug_units *units,
                                        const size_symbol_list *symbols)
{
    const struct placement *placement = &input->placement;
    struct debug_matches matches = {placement};
    if (!placement_has_ambiguity(placement))
        return matches;
    VEC_EACH (symbol, symbols) {
        const struct placed_section *home =
            symbol->domain == DOMAIN_VM ? placement_find(placement, symbol->start) : NULL;
        if (!home || symbol->type == STT_TLS)
            continue;
        VEC_PUSH(&matches.symbols, {symbol->start - placed_shift(home), symbol, home});
        VEC_PUSH(&matches.bounds, symbol->start);
        VEC_PUSH(&matches.bounds, symbol->start + symbol->size_bytes);
    }
    VEC_EACH (placed, &placement->sections)
        VEC_PUSH(&matches.bounds, placed->end);
    address_list_sort(&matches.bounds);
    add_nameless(&matches);
    VEC_SORT(&matches.symbols, link_order);
    uint64_t ranges_left = units->sections.total_bytes;
    VEC_EACH (unit, &units->units)
        if ((unit->split ?: unit)->name && matches.symbols.count)
            match_entries(&matches, unit->split ?: unit, &ranges_left);
    return matches;
}

void debug_matches_free(struct debug_matches *matches)
{
    VEC_FREE(&matches->symbols);
    VEC_FREE(&matches->nameless);
    VEC_FREE(&matches->bounds);
    int_map_free(&matches->dropped);
}

/* 2 for the unit's own function of that size, 1 for a stretch that fits the symbols, and otherwise 0. */
static unsigned fit(const struct debug_matches *matches, const struct debug_unit *unit,
                    const struct debug_match *it, uint64_t size_bytes)
{
    if (!it->symbol->is_code || (it->unit && it->unit != unit) ||
        size_bytes > it->home->end - it->symbol->start)
        return 0;
    if (it->unit && is_about(size_bytes, it->symbol))
        return 2;
    for (uint64_t less = 0; less <= PADDING_BYTES; less++)
        if (int_map_find(&matches->dropped, dropped_key(unit, size_bytes - less)))
            return 0;
    uint64_t end = it->symbol->start + size_bytes;
    uint64_t earliest = MAX(end - MIN(end, PADDING_BYTES), it->symbol->start + 1);
    return address_list_rank(&matches->bounds, earliest) <
           address_list_rank(&matches->bounds, end + PADDING_BYTES + 1);
}

bool debug_matches_place(struct debug_matches *matches, const struct debug_unit *unit, uint64_t link_addr,
                         uint64_t size_bytes, uint64_t *address)
{
    if (!matches->symbols.count)
        return false;
    struct candidates all = candidates_at(matches, link_addr);
    struct debug_match *best = NULL;
    unsigned best_fit = 0;
    for (struct debug_match *it = all.first; it < all.end; it++) {
        unsigned its_fit = fit(matches, unit, it, size_bytes);
        if (its_fit > best_fit || (best && its_fit == best_fit && it->uses < best->uses)) {
            best = it;
            best_fit = its_fit;
        }
    }
    if (best) {
        best->uses++;
        *address = best->symbol->start;
    }
    return best != NULL;
}

static void claim_range(void *context, uint64_t link_addr, uint64_t size_bytes)
{
    const struct visit *v = context;
    uint64_t address;
    if (debug_matches_place(v->matches, v->unit, link_addr, size_bytes, &address))
        claims_add(v->claims, DOMAIN_VM, address, size_bytes, claims_named_owner(v->claims, v->unit->name));
}

void claim_debug_matches(struct claims *claims, struct debug_matches *matches,
                         const struct debug_units *units)
{
    VEC_EACH (it, &matches->symbols)
        if (it->unit)
            claims_add(claims, DOMAIN_VM, it->symbol->start, it->symbol->size_bytes,
                       claims_named_owner(claims, it->source));
    uint64_t ranges_left = units->sections.total_bytes;
    VEC_EACH (unit, &units->units) {
        struct cursor rest = unit->entries;
        struct debug_entry root;
        if (matches->symbols.count && unit->name && !debug_unit_is_artificial(unit) && cursor_left(&rest) &&
            debug_entry_read(unit, &rest, &root, NULL, NULL))
            visit_ambiguous_ranges(matches, unit, &root, &ranges_left, claim_range,
                                   &(struct visit){matches, unit, &root, claims});
    }
}
