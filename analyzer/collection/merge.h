/* Joins recordings. Only a few words for each run stay in memory; records are copied from file to file. */
#pragma once

#include "analyzer/collection/catalog.h"
#include "common/wire/writer.h"

struct merged_run {
    struct catalog *source;
    const struct run_entry *entry;
    uint64_t order_ns; /* when it began, or when its suite did */
};
typedef VEC(struct merged_run) merged_run_list;

/* A zeroed one is empty. */
struct merge {
    VEC(struct catalog *) inputs;
    merged_run_list runs; /* one copy of each; in the output's order after merge_sort */
    struct string_pool ids;
    size_t repeated_runs;
    uint64_t repeated_sealed_bytes; /* known after merge_write */
};

/* Takes over a scanned catalog. Of two copies of a run, the more complete stays. */
void merge_add(struct merge *merge, struct catalog *input);

/* Orders the runs by when they began, but a suite's as its file does; the inputs' order plays no part. */
void merge_sort(struct merge *merge);

/* Writes the runs, one copy of their symbol data, and the index. Failures to write are left in `out`. */
MUST_CHECK bool merge_write(struct merge *merge, struct wire_writer *out, struct error *err);

void merge_free(struct merge *merge);
