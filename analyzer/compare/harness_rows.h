/* Compares commands that time themselves. Such a harness chooses how much to do, so its results are judged,
 * and the totals of its process are set aside. */
#pragma once

#include "analyzer/compare/pairing.h"
#include "common/base/buffer.h"

/* How many times the benchmark has that get a verdict: a harness's results, or else its own one. */
size_t benchmark_time_count(const struct benchmark *benchmark);

/* Whether a harness's result can be compared, from its values on each side. One that the head has lost is
 * unknown, and one that is new in the head is not applicable. */
struct metric_value harness_match(const struct pairing *pairing, const struct metric *metric,
                                  struct metric_value of_base, struct metric_value of_head);

/* Sets `self_timed`, and the rows' `is_time`, `is_gone` and `set_aside`. Returns false, with no time marked,
 * unless a harness's results stand for the time. */
bool harness_rows_mark(struct pairing *pairing);

/* "; of its 12 results, 3 are worse and 1 is missing", if the pairing has several. */
void harness_append_tally(struct buffer *text, const struct pairing *pairing);
