/* Which metrics tell a pairing's time. That is wall time, unless the runs were made to be judged by another.
 */
#pragma once

#include "analyzer/compare/pairing.h"

/* Sets `is_time` in at least one of the pairing's rows, if it has any. */
void time_rows_mark(struct pairing *pairing);

/* The one of them that stands for the pairing: the largest regression, or else the largest improvement, or
 * else one that is inconclusive. It may be `missing`. NULL if the pairing has no rows. */
const struct metric_change *pairing_time(const struct pairing *pairing);
