/* When each thread was within each region of <assay/region.h>. A zeroed table is empty. */
#pragma once

#include "common/base/map.h"
#include "common/wire/value.h"

struct span {
    uint64_t begin_t, end_t;
};

/* One region in one thread. */
struct span_track {
    const char *name; /* pooled */
    uint32_t tid;
    VEC(struct span) spans; /* in order, without overlaps */
};

struct span_table {
    VEC(struct span_track) tracks; /* by thread */
    struct string_pool keys;       /* numbered as the tracks are, until they are sorted */
};

/* Adds a `region_span` record. */
void span_table_add(struct span_table *table, const wire_value *record, struct string_pool *strings);

/* Call it once, after the last record. */
void span_table_sort(struct span_table *table);
void span_table_free(struct span_table *table);

/* The next track after `previous`, or from the start if that is NULL, that holds the thread at `t`. */
const struct span_track *span_table_next(const struct span_table *table, const struct span_track *previous,
                                         uint32_t tid, uint64_t t);
