/* When each thread was within each region of <assay/region.h>. */
#pragma once

#include "analyzer/recording/model.h"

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
};

/* Names go into `texts`. */
struct span_table span_table_of(const struct run *run, struct string_pool *texts);
void span_table_free(struct span_table *table);

/* The next track after `previous`, or from the start if that is NULL, that holds the thread at `t`. */
const struct span_track *span_table_next(const struct span_table *table, const struct span_track *previous,
                                         uint32_t tid, uint64_t t);
