/* The claims of the `inlines` source, from the line tables. */
#include "analyzer/dwarf/lines.h"
#include "analyzer/size/attribute/debug_claims.h"
#include "analyzer/size/attribute/debug_matches.h"

#include <inttypes.h>
#include <sys/param.h>

/* Most rows are of a line that was seen before, which then needs no spelling. */
struct line_owners {
    struct string_pool paths;
    uint32_t *path_numbers; /* of each file of the current table and one more, from 1; 0 until it is needed */
    struct int_map known;   /* by path and line: the owner and 1 */
    struct buffer name;
};

static uint32_t owner_of(struct claims *claims, struct line_owners *owners, const struct line_table *table,
                         const struct line_row *row)
{
    uint32_t *path = &owners->path_numbers[MIN(row->file, table->files.count)];
    if (!*path) {
        buffer_truncate(&owners->name, 0);
        line_table_path(table, row->file, &owners->name);
        claims->work_left -= (int64_t)(owners->name.size / 16);
        *path = 1 + string_pool_add(&owners->paths, buffer_text(&owners->name), owners->name.size);
    }
    uint64_t *owner = int_map_slot(&owners->known, (uint64_t)*path << 32 | row->line);
    if (!*owner) {
        buffer_truncate(&owners->name, 0);
        buffer_puts(&owners->name, string_pool_text(&owners->paths, *path - 1));
        buffer_printf(&owners->name, ":%" PRIu32, row->line);
        *owner = 1 + (uint64_t)claims_named_owner(claims, buffer_text(&owners->name));
    }
    return (uint32_t)(*owner - 1);
}

/* Whether the sequence that starts at the table's row is in the input, and how far from its link address. */
static bool place_sequence(struct debug_matches *matches, const struct debug_unit *unit,
                           const struct line_table *table, uint64_t *shift)
{
    uint64_t start = table->row.address, address = start;
    bool live = debug_address_is_live(unit, start);
    if (placement_is_ambiguous(matches->placement, start)) {
        struct line_table ahead = *table;
        while (!ahead.row.ends_sequence && line_table_next(&ahead))
            continue;
        live = ahead.row.address > start &&
               debug_matches_place(matches, unit, start, ahead.row.address - start, &address);
    }
    *shift = address - start;
    return live;
}

static void claim_rows(struct claims *claims, struct debug_matches *matches, const struct debug_unit *unit,
                       struct line_table *table, struct line_owners *owners)
{
    owners->path_numbers = xcalloc(table->files.count + 1, sizeof *owners->path_numbers);
    struct line_row span = {.ends_sequence = true}; /* the first of the rows that are on one line */
    bool live = false;
    uint64_t shift = 0;
    while (claims->work_left >= 0 && line_table_next(table)) {
        const struct line_row *row = &table->row;
        if (span.ends_sequence)
            live = place_sequence(matches, unit, table, &shift);
        else if (!row->ends_sequence && row->file == span.file && row->line == span.line)
            continue;
        else if (live && row->address > span.address)
            claims_add(claims, DOMAIN_VM, span.address + shift, row->address - span.address,
                       owner_of(claims, owners, table, &span));
        span = *row;
    }
    free(owners->path_numbers);
}

bool claim_source_lines(struct claims *claims, const struct size_input *input,
                        const struct debug_units *units, const size_symbol_list *symbols, struct error *err)
{
    struct debug_matches matches = debug_matches_find(input, units, symbols);
    struct int_map done = {0}; /* units may share a table */
    uint64_t work_left = 2 * cursor_left(&units->sections.bytes[DEBUG_LINE]);
    struct line_owners owners = {0};
    bool whole = true;
    VEC_EACH (unit, &units->units) {
        if (!whole || !unit->has_lines || (*int_map_slot(&done, unit->lines_offset))++)
            continue;
        struct line_table table;
        whole = line_table_open(&table, unit, &work_left);
        if (whole)
            claim_rows(claims, &matches, unit, &table, &owners);
        whole = whole && !table.program.failed;
        line_table_close(&table);
    }
    int_map_free(&done);
    int_map_free(&owners.known);
    string_pool_free(&owners.paths);
    buffer_free(&owners.name);
    debug_matches_free(&matches);
    return whole || debug_sections_damaged(&units->sections, DEBUG_LINE, err);
}
