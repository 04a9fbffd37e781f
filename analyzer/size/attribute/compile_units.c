/* The claims of the `compileunits` source. Units are walked in parallel, each into a list of the
 * ranges that it mentions; the lists are claimed in order, so that the result never varies, by one
 * thread while the others walk the next units. */
#include "analyzer/dwarf/ranges.h"
#include "analyzer/size/attribute/debug_claims.h"
#include "analyzer/size/attribute/debug_matches.h"
#include "analyzer/threads/parallel.h"

#include <stdatomic.h>

/* Units are walked in batches of about this size, which bounds the memory of their lists. */
enum { BATCH_BYTES = 2 << 20 };

/* Entries share lists, but do not go over the same ones more often than this. */
enum { LIST_READINGS_LIMIT = 16 };

struct mention {
    uint64_t start, size_bytes;
    const char *source; /* if it is not the unit's own */
};

struct walk {
    struct job *job;
    const struct debug_unit *unit;
    VEC(struct mention) mentions[DOMAIN_COUNT];
    VEC(const uint8_t *) strings;
    struct mention last_code;
    bool is_artificial;
    const char *source;         /* in such a unit, of the last function or variable */
    enum debug_section damaged; /* DEBUG_SECTION_COUNT if none is */
};

typedef VEC(struct walk) walk_list;

struct job {
    struct claims *claims;
    const struct size_input *input;
    const struct debug_units *units;
    const size_symbol_list *symbols;
    struct int_map variables;      /* by address, since DWARF gives their types and not their sizes */
    atomic_uchar *claimed_strings; /* a bit for each byte of the file */
    atomic_int_least64_t list_bytes_left;
    walk_list waiting, walked;
    enum debug_section damaged; /* in the first unit with damage */
};

/* The offset of DWARF bytes in the input. Those of a debug file, or decompressed, are past its end. */
static uint64_t offset_of(const struct job *job, const uint8_t *bytes)
{
    return (uintptr_t)bytes - (uintptr_t)job->input->bytes;
}

static bool string_is_wanted(const struct job *job, const uint8_t *string)
{
    uint64_t offset = offset_of(job, string);
    return offset < job->input->size_bytes &&
           !(atomic_load_explicit(&job->claimed_strings[offset / 8], memory_order_relaxed) >> (offset % 8) &
             1);
}

static void mention_string(void *context, enum debug_section section, uint64_t offset)
{
    struct walk *walk = context;
    const uint8_t *string = walk->unit->sections->bytes[section].at + offset;
    if (string_is_wanted(walk->job, string))
        VEC_PUSH(&walk->strings, string);
}

static void mention_bytes(struct walk *walk, const uint8_t *start, const uint8_t *end)
{
    if (offset_of(walk->job, start) < walk->job->input->size_bytes)
        VEC_PUSH(&walk->mentions[DOMAIN_FILE], {offset_of(walk->job, start), (uint64_t)(end - start)});
}

static void mention_memory(struct walk *walk, uint64_t start, uint64_t end)
{
    /* Blocks and inlined calls lie inside the function before them, and would change nothing. */
    const struct mention *last = &walk->last_code;
    if (end <= start || (walk->is_artificial && !walk->source) ||
        (start >= last->start && end - last->start <= last->size_bytes))
        return;
    walk->last_code = (struct mention){start, end - start, walk->source};
    VEC_PUSH(&walk->mentions[DOMAIN_VM], walk->last_code);
}

static void mention_list(struct walk *walk, enum debug_section section, const uint8_t *start,
                         const struct cursor *rest, const uint8_t *end)
{
    if (rest->failed ||
        atomic_fetch_sub_explicit(&walk->job->list_bytes_left, end - start, memory_order_relaxed) < 0)
        walk->damaged = section;
    mention_bytes(walk, start, end);
}

static bool is_plain(const struct job *job, const struct debug_unit *unit, uint64_t link_addr)
{
    return debug_address_is_plain(&job->input->placement, unit, link_addr);
}

/* False if the linker dropped all of them. */
static bool mention_ranges(struct walk *walk, const struct debug_value *value)
{
    struct range_list list = range_list_open(walk->unit, value);
    size_t count = 0;
    size_t dropped = 0;
    for (uint64_t start, end; range_list_next(&list, &start, &end); count++) {
        if (is_plain(walk->job, walk->unit, start))
            mention_memory(walk, start, end);
        else
            dropped++;
    }
    mention_list(walk, list.section, list.start, &list.rest, list.rest.at);
    return count == 0 || dropped < count;
}

static void mention_variable(struct walk *walk, const struct debug_entry *entry)
{
    const struct job *job = walk->job;
    const GElf_Phdr *block = job->input->placement.thread_block;
    uint64_t number;
    enum variable_place place = debug_variable_place(walk->unit, &entry->fields[FIELD_LOCATION], &number);
    if (place == VARIABLE_IN_THREAD ? !block
                                    : place == VARIABLE_NOWHERE || !is_plain(job, walk->unit, number))
        return;
    const uint64_t *index = int_map_find(&job->variables, place == VARIABLE_IN_THREAD ? ~number : number);
    const struct size_symbol *symbol = index ? &job->symbols->items[*index] : NULL;
    /* The first in a thread's block has the offset that is also given to those that were dropped. */
    if (symbol && (number || debug_entry_names(walk->unit, entry, symbol->name)))
        VEC_PUSH(&walk->mentions[DOMAIN_VM], {symbol->start, symbol->size_bytes, walk->source});
}

static void mention_location(struct walk *walk, const struct debug_entry *entry)
{
    const struct debug_value *value = &entry->fields[FIELD_LOCATION];
    const struct debug_unit *unit = walk->unit;
    if (value->bytes) {
        mention_variable(walk, entry);
    } else if (unit->version < 5 && value->number < cursor_left(&unit->sections->bytes[DEBUG_LOC])) {
        struct cursor list = location_list_bytes(unit, value->number);
        mention_list(walk, DEBUG_LOC, list.at, &list, list.end);
    }
}

/* False if the entry and its children describe nothing that is in the file. The blocks of a dropped
 * function count from 0, and would otherwise seem to lie in the file's headers. */
static bool mention_entry(struct walk *walk, const struct debug_entry *entry, bool is_root)
{
    const struct debug_value *low = debug_entry_field(entry, FIELD_LOW_PC);
    const struct debug_value *high = debug_entry_field(entry, FIELD_HIGH_PC);
    const struct debug_value *declaration = debug_entry_field(entry, FIELD_DECLARATION);
    uint64_t start = 0;
    uint64_t end;
    bool has_start = low && debug_value_address(walk->unit, low, &start);
    bool is_live = has_start && is_plain(walk->job, walk->unit, start);
    if (!is_root && ((has_start && !is_live) || (declaration && declaration->number)))
        return false;
    if (walk->is_artificial && (entry->tag == DW_TAG_subprogram ||
                                (entry->tag == DW_TAG_variable && debug_entry_field(entry, FIELD_LOCATION))))
        walk->source = debug_entry_source(walk->unit, entry);
    if (is_live && high)
        mention_memory(walk, start, debug_value_address(walk->unit, high, &end) ? end : start + high->number);
    if (debug_entry_field(entry, FIELD_LOCATION))
        mention_location(walk, entry);
    const struct debug_value *ranges = debug_entry_field(entry, FIELD_RANGES);
    return !ranges || mention_ranges(walk, ranges) || is_root;
}

static void mention_tables(struct walk *walk)
{
    const struct debug_unit *unit = walk->unit;
    mention_bytes(walk, unit->whole.at, unit->whole.end);
    mention_bytes(walk, unit->abbreviations->bytes.at, unit->abbreviations->bytes.end);
    struct cursor lines = cursor_from(unit->sections->bytes[DEBUG_LINE], unit->lines_offset);
    const uint8_t *start = lines.at;
    uint8_t offset_bytes;
    if (unit->has_lines && !cursor_unit(&lines, &offset_bytes).failed)
        mention_bytes(walk, start, lines.at);
}

static void walk_unit(struct walk *shared)
{
    struct walk walk = *shared; /* a copy, so that threads do not write to one cache line */
    walk.is_artificial = debug_unit_is_artificial(walk.unit);
    mention_tables(&walk);
    struct cursor rest = walk.unit->entries;
    size_t ignored_depth = 0;
    for (bool is_root = true; cursor_left(&rest) && walk.damaged == DEBUG_SECTION_COUNT; is_root = false) {
        struct debug_entry entry;
        if (!debug_entry_read(walk.unit, &rest, &entry, mention_string, &walk))
            ignored_depth -= ignored_depth > 0;
        else if (ignored_depth || !mention_entry(&walk, &entry, is_root))
            ignored_depth += entry.has_children;
    }
    if (rest.failed)
        walk.damaged = walk.unit->section;
    *shared = walk;
}

static void claim_mentions(struct job *job, struct walk *walk)
{
    uint32_t owner = claims_named_owner(job->claims, walk->unit->name);
    for (enum size_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        VEC_EACH (mention, &walk->mentions[domain])
            claims_add(job->claims, domain, mention->start, mention->size_bytes,
                       mention->source ? claims_named_owner(job->claims, mention->source) : owner);
        VEC_FREE(&walk->mentions[domain]);
    }
    VEC_EACH (string, &walk->strings) {
        if (job->claims->work_left < 0 || !string_is_wanted(job, *string))
            continue;
        uint64_t offset = offset_of(job, *string);
        size_t length = strlen((const char *)*string);
        atomic_fetch_or_explicit(&job->claimed_strings[offset / 8], 1 << (offset % 8), memory_order_relaxed);
        job->claims->work_left -= (int64_t)(length / 16);
        claims_add(job->claims, DOMAIN_FILE, offset, length, owner);
    }
    VEC_FREE(&walk->strings);
}

static void claim_walked(struct job *job)
{
    VEC_EACH (walk, &job->walked) {
        claim_mentions(job, walk);
        if (job->damaged == DEBUG_SECTION_COUNT)
            job->damaged = walk->damaged;
    }
    job->walked.count = 0;
}

static void claim_or_walk(void *context, size_t task)
{
    struct job *job = context;
    if (task == 0)
        claim_walked(job);
    else
        walk_unit(&job->waiting.items[task - 1]);
}

static void advance(struct job *job)
{
    parallel_for(1 + job->waiting.count, claim_or_walk, job);
    walk_list emptied = job->walked;
    job->walked = job->waiting;
    job->waiting = emptied;
}

static bool claim_units(struct job *job, struct error *err)
{
    size_t batch_bytes = 0;
    for (size_t i = 0; i < job->units->units.count && job->damaged == DEBUG_SECTION_COUNT; i++) {
        const struct debug_unit *unit = &job->units->units.items[i];
        if (unit->name)
            VEC_PUSH(&job->waiting, {job, unit, .damaged = DEBUG_SECTION_COUNT});
        if (unit->split && unit->split->name)
            VEC_PUSH(&job->waiting, {job, unit->split, .damaged = DEBUG_SECTION_COUNT});
        batch_bytes += cursor_left(&(unit->split ?: unit)->whole);
        if (batch_bytes >= BATCH_BYTES && job->waiting.count >= parallel_width()) {
            advance(job);
            batch_bytes = 0;
        }
    }
    advance(job);
    claim_walked(job);
    return job->damaged == DEBUG_SECTION_COUNT ||
           debug_sections_damaged(&job->units->sections, job->damaged, err);
}

static void claim_address_ranges(const struct job *job, const struct debug_unit *unit, struct cursor *set,
                                 const uint8_t *set_start, uint32_t owner)
{
    size_t pair_bytes = 2 * (size_t)unit->address_bytes;
    cursor_skip(set, 2); /* the sizes of an address and a segment */
    cursor_skip(set, (pair_bytes - (size_t)(set->at - set_start) % pair_bytes) % pair_bytes);
    claims_add(job->claims, DOMAIN_FILE, offset_of(job, set->at), cursor_left(set), owner);
    while (cursor_left(set) >= pair_bytes && !debug_unit_is_artificial(unit)) {
        uint64_t start = cursor_number(set, unit->address_bytes);
        uint64_t size_bytes = cursor_number(set, unit->address_bytes);
        if (is_plain(job, unit, start))
            claims_add(job->claims, DOMAIN_VM, start, size_bytes, owner);
    }
}

/* .debug_aranges, .debug_pubnames and .debug_pubtypes are sets that each name their unit. */
static bool claim_index(const struct job *job, enum debug_section section, struct error *err)
{
    for (struct cursor rest = job->units->sections.bytes[section]; cursor_left(&rest);) {
        const uint8_t *start = rest.at;
        uint8_t offset_bytes;
        struct cursor set = cursor_unit(&rest, &offset_bytes);
        cursor_skip(&set, 2); /* the version */
        const uint64_t *index = int_map_find(&job->units->by_offset, cursor_number(&set, offset_bytes));
        const struct debug_unit *unit = index && !set.failed ? &job->units->units.items[*index] : NULL;
        if (rest.failed)
            return debug_sections_damaged(&job->units->sections, section, err);
        if (!unit || !unit->name)
            continue;
        uint32_t owner = claims_named_owner(job->claims, unit->name);
        if (section == DEBUG_ARANGES)
            claim_address_ranges(job, unit, &set, start, owner);
        else
            claims_add(job->claims, DOMAIN_FILE, offset_of(job, start), (uint64_t)(rest.at - start), owner);
    }
    return true;
}

/* A thread-local one is listed by the complement of its offset. */
static void list_variables(struct job *job)
{
    const struct placement *placement = &job->input->placement;
    VEC_EACH (symbol, job->symbols) {
        const struct placed_section *home = symbol->type == STT_TLS && placement->thread_block
                                                ? placement_find(placement, symbol->start)
                                                : NULL;
        uint64_t key =
            home ? ~(symbol->start - placed_shift(home) - placement->thread_block->p_vaddr) : symbol->start;
        if (symbol->domain == DOMAIN_VM && symbol->type != STT_FUNC && (home || symbol->type != STT_TLS) &&
            !int_map_find(&job->variables, key))
            *int_map_slot(&job->variables, key) = (uint64_t)(symbol - job->symbols->items);
    }
}

bool claim_compile_units(struct claims *claims, const struct size_input *input,
                         const struct debug_units *units, const size_symbol_list *symbols, struct error *err)
{
    struct job job = {claims,
                      input,
                      units,
                      symbols,
                      .claimed_strings = xcalloc(input->size_bytes / 8 + 1, 1),
                      .damaged = DEBUG_SECTION_COUNT};
    job.list_bytes_left = (int64_t)(LIST_READINGS_LIMIT * units->sections.total_bytes);
    list_variables(&job);
    struct debug_matches matches = debug_matches_find(input, units, symbols);
    claim_debug_matches(claims, &matches, units);
    debug_matches_free(&matches);
    bool ok = claim_index(&job, DEBUG_ARANGES, err) && claim_units(&job, err) &&
              claim_index(&job, DEBUG_PUBNAMES, err) && claim_index(&job, DEBUG_PUBTYPES, err);
    int_map_free(&job.variables);
    free((void *)job.claimed_strings);
    VEC_FREE(&job.waiting);
    VEC_FREE(&job.walked);
    return ok;
}
