/* Splits a benchmark's runs into batches, which are the points of its trend. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/render/json/values.h"

/* Each set holds one benchmark. A batch is one `bench`, or else the runs of one file that have the same
 * tags and no long pause between them. Oldest first, and at least one. */
typedef VEC(struct benchmark_set) batch_list;

/* The sets borrow `symbols`. */
batch_list batches_of(const struct benchmark *benchmark, struct symbols *symbols);
void batches_free(batch_list *batches);

/* A new array with the date, label and figures of each batch. */
json_t *batches_json(const batch_list *batches);
