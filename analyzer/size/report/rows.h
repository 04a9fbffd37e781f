/* The rows of a size report: a tally, sorted and cut to length. Every format prints these. */
#pragma once

#include "analyzer/size/report/tally.h"

enum size_order { ORDER_BY_LARGER, ORDER_BY_VM, ORDER_BY_FILE };

struct size_row {
    const char *label;
    struct size_figures sides[SIDE_COUNT]; /* the base is zero if there is no diff */
    struct size_row *children;
    size_t child_count;
    size_t merged_count; /* how many rows "[N Others]" stands for */
};

struct size_table {
    const struct size_query *query;
    bool is_diff;
    struct size_row total;
    const struct memory_regions *regions; /* the tally's, for each side */
};

/* A row's size or, in a diff, its growth. */
static inline int64_t size_row_bytes(const struct size_row *row, enum size_domain domain)
{
    return row->sides[SIDE_HEAD].bytes[domain] - row->sides[SIDE_BASE].bytes[domain];
}

/* For a loop over many rows, whose labels lie in no order in memory. */
static inline void size_row_prefetch_ahead(const struct size_row *parent, size_t index)
{
    enum { ROWS_AHEAD = 8 };
    if (index + ROWS_AHEAD < parent->child_count)
        __builtin_prefetch(parent->children[index + ROWS_AHEAD].label);
}

/* Rows that are empty or unchanged are left out, and those of a level past `row_limit` become one;
 * 0 is no limit. The table borrows the tally's query and labels. */
struct size_table size_table_make(const struct size_tally *tally, bool is_diff, enum size_order order,
                                  uint64_t row_limit);
void size_table_free(struct size_table *table);
