/* The claims of the `inlines` source, from the line tables. */
#include "analyzer/dwarf/lines.h"
#include "analyzer/size/attribute/debug_claims.h"

#include <inttypes.h>

static uint32_t owner_of(struct claims *claims, const struct line_table *table, const struct line_row *row,
                         struct buffer *name)
{
    buffer_truncate(name, 0);
    line_table_path(table, row->file, name);
    buffer_printf(name, ":%" PRIu32, row->line);
    return claims_named_owner(claims, buffer_text(name));
}

static void claim_rows(struct claims *claims, const struct debug_unit *unit, struct line_table *table)
{
    struct buffer name = {0};
    struct line_row span = {.ends_sequence = true}; /* the first of the rows that are on one line */
    bool live = false;
    while (claims->work_left >= 0 && line_table_next(table)) {
        const struct line_row *row = &table->row;
        if (span.ends_sequence)
            live = debug_address_is_live(unit, row->address);
        else if (!row->ends_sequence && row->file == span.file && row->line == span.line)
            continue;
        else if (live && row->address > span.address)
            claims_add(claims, DOMAIN_VM, span.address, row->address - span.address,
                       owner_of(claims, table, &span, &name));
        span = *row;
    }
    buffer_free(&name);
}

bool claim_source_lines(struct claims *claims, const struct debug_units *units, struct error *err)
{
    struct int_map done = {0}; /* units may share a table */
    uint64_t work_left = 2 * cursor_left(&units->sections.bytes[DEBUG_LINE]);
    bool whole = true;
    VEC_EACH (unit, &units->units) {
        if (!whole || !unit->has_lines || (*int_map_slot(&done, unit->lines_offset))++)
            continue;
        struct line_table table;
        whole = line_table_open(&table, unit, &work_left);
        if (whole)
            claim_rows(claims, unit, &table);
        whole = whole && !table.program.failed;
        line_table_close(&table);
    }
    int_map_free(&done);
    return whole || debug_sections_damaged(&units->sections, DEBUG_LINE, err);
}
