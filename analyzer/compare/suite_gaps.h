/* What is absent from the recording of a suite. A failed setup or a dead server leaves no run. */
#pragma once

#include "analyzer/compare/pairing.h"

/* Appends a sentence for each gap. The list owns them. One shard may be judged alone. */
void suite_gaps_describe(const struct benchmark_set *set, const struct pairing *pairings, size_t count,
                         string_list *gaps);

/* How many benchmarks the whole suite has; 0 if this is from none. */
uint64_t suite_size_of(const struct benchmark *benchmark);
