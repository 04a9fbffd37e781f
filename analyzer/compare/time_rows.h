/* Which metrics tell a pairing's time. That is wall time, unless the runs were made to be judged by another.
 */
#pragma once

#include "analyzer/compare/pairing.h"

/* Sets `is_time` in at least one of the pairing's rows, if it has any. */
void time_rows_mark(struct pairing *pairing);
