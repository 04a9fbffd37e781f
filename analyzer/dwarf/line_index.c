/* Keeps a table's rows in their order, and sorts only its sequences. */
#include "analyzer/dwarf/line_index.h"

static int sequence_order(const void *left, const void *right)
{
    const struct line_sequence *a = left, *b = right;
    return ORDER(a->start, b->start) ?: ORDER(b->first_row, a->first_row);
}

void line_index_read(struct line_index *index, const struct debug_unit *unit, uint64_t *work_left)
{
    if (!line_table_open(&index->table, unit, work_left))
        return;
    size_t first = 0;
    for (const struct line_row *row = &index->table.row; line_table_next(&index->table);) {
        size_t count = index->rows.count - first;
        if (!row->ends_sequence) {
            /* Of several rows for one address, the last holds. */
            index->rows.count -= count && index->rows.items[index->rows.count - 1].address == row->address;
            VEC_PUSH(&index->rows, {row->address, (uint32_t)row->file, row->line});
            continue;
        }
        uint64_t start = count ? index->rows.items[first].address : 0;
        if (start && start < row->address && debug_address_is_live(unit, start))
            VEC_PUSH(&index->sequences, {start, row->address, first, count});
        else
            index->rows.count = first;
        first = index->rows.count;
    }
    VEC_SORT(&index->sequences, sequence_order);
}

void line_index_free(struct line_index *index)
{
    line_table_close(&index->table);
    VEC_FREE(&index->rows);
    VEC_FREE(&index->sequences);
}

const struct indexed_line *line_index_find(const struct line_index *index, uint64_t address)
{
    size_t count = VEC_COUNT_UP_TO(&index->sequences, start, address);
    const struct line_sequence *sequence = count ? &index->sequences.items[count - 1] : NULL;
    if (!sequence || address >= sequence->end)
        return NULL;
    struct {
        const struct indexed_line *items;
        size_t count;
    } rows = {index->rows.items + sequence->first_row, sequence->row_count};
    count = VEC_COUNT_UP_TO(&rows, address, address);
    return count ? &rows.items[count - 1] : NULL;
}
