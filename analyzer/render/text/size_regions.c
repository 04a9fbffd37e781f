/* How full each memory region is, to the byte. */
#include "analyzer/render/table.h"
#include "analyzer/render/text/size_table.h"

#include <inttypes.h>

#define NEARLY_FULL_PERCENT 90

void size_print_regions(const struct size_table *sizes, FILE *out)
{
    const struct memory_regions *head = &sizes->regions[SIDE_HEAD], *base = &sizes->regions[SIDE_BASE];
    bool is_diff = base->all.count == head->all.count;
    struct table table = {is_diff ? "lrrrrrr" : "lrrrrr", .indent = 1};
    table_headings(&table, "region", "origin", "size", "used", "free", "full", "change");
    for (size_t i = 0; i < head->all.count; i++) {
        const struct memory_region *region = &head->all.items[i];
        bool overflows = region->used_bytes > region->size_bytes;
        double percent =
            region->size_bytes ? 100.0 * (double)region->used_bytes / (double)region->size_bytes : 0;
        enum tone tone = overflows ? TONE_BAD : percent >= NEARLY_FULL_PERCENT ? TONE_WARN : TONE_PLAIN;
        table_cell(&table, TONE_PLAIN, "%s", region->name);
        table_cell(&table, TONE_DIM, "0x%08" PRIx64, region->origin);
        table_cell(&table, TONE_PLAIN, "%" PRIu64, region->size_bytes);
        table_cell(&table, TONE_PLAIN, "%" PRIu64, region->used_bytes);
        table_cell(&table, tone, "%s%" PRIu64, overflows ? "-" : "",
                   overflows ? region->used_bytes - region->size_bytes
                             : region->size_bytes - region->used_bytes);
        table_cell(&table, tone, "%.2f%%", percent);
        if (is_diff)
            table_cell(&table, TONE_PLAIN, "%+" PRId64,
                       (int64_t)(region->used_bytes - base->all.items[i].used_bytes));
    }
    struct terminal terminal = terminal_for(out);
    table_print(&table, &terminal);
    VEC_EACH (region, &head->all)
        if (region->filled_bytes > region->used_bytes)
            terminal_line(&terminal, region->filled_bytes > region->size_bytes ? TONE_BAD : TONE_WARN,
                          " %s is filled to %" PRIu64
                          " bytes: ld does not count what a script places by a bare address",
                          region->name, region->filled_bytes);
    if (head->outside_bytes)
        terminal_line(&terminal, TONE_WARN,
                      " %" PRIu64 " bytes are in no region; is this the map of this build?",
                      head->outside_bytes);
}
