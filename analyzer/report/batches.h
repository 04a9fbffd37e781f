/* Splits a benchmark's runs into batches, which are the points of its trend. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/history/history.h"

/* One `bench`, or else the runs of one file that have the same tags and no long pause between them. */
struct batch {
    struct benchmark_set set;    /* of one benchmark */
    const struct commit *commit; /* or NULL */
    size_t rank, arrival;        /* as those of a history_point */
};

/* In the order of `assay history`, and at least one. */
typedef VEC(struct batch) batch_list;

/* The batches borrow `symbols` and `history`. With an empty history, they are in the order of time. */
batch_list batches_of(const struct benchmark *benchmark, struct symbols *symbols,
                      const struct history *history);
void batches_free(batch_list *batches);

/* Whether any benchmark has several batches. */
bool batches_make_trend(const struct benchmark_set *set);

/* From the hash of a run's id to the number of its batch, from 1. The caller frees it. */
struct int_map batches_index(const batch_list *batches);
/* The position of the batch in which a point begins, or -1. */
ptrdiff_t batch_of_point(const struct int_map *index, const struct history_point *point);

static inline const struct benchmark *batch_benchmark(const struct batch *batch)
{
    return batch->set.benchmarks.items;
}
