/* Splits a benchmark's runs into sittings, which are the points of its trend. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/render/json/values.h"

/* Each set holds one benchmark. A sitting is one `bench`, or else the runs of one file that have the same
 * tags and no long pause between them. Oldest first, and at least one. */
typedef VEC(struct benchmark_set) sitting_list;

sitting_list sittings_of(const struct benchmark *benchmark);
void sittings_free(sitting_list *sittings);

/* A new array with the date, label and figures of each sitting. */
json_t *sittings_json(const sitting_list *sittings);
