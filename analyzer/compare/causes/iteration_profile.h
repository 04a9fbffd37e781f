/* The part of a harness's profile that belongs to one of its benchmarks. */
#pragma once

#include "analyzer/compare/pairing.h"
#include "analyzer/profile/profile.h"

/* The samples of the pairing's iteration in one side's profiled runs. NULL if they cannot be picked out, or
 * would not account for its time. */
struct profile *iteration_profile(const struct pairing *pairing, const run_list *runs,
                                  struct symbols *symbols, const struct stream_query *stream,
                                  struct error *err);

/* How many iterations that profile covers in a typical run, or NaN. */
double iteration_count(const struct iteration *iteration, const run_list *runs);
