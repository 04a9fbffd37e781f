/* Tells a machine that was busy with other programs from a program that is slow. */
#pragma once

#include "analyzer/compare/pairing.h"

/* A sentence about `whom` for the caller to free, or NULL unless other programs held its typical run up. */
char *overload_warning(const struct benchmark *benchmark, const char *whom);

/* After pairing_measure: adds the warnings, and if that is what changed the wall time, takes its verdict back
 * and gives it as the first cause. */
void overload_weigh(struct pairing *pairing);
