/* What to do about a time that the runs left open. */
#pragma once

#include "analyzer/compare/pairing.h"

/* A sentence that names the way of measuring that would decide it, or NULL if nothing is open. The caller
 * frees it. */
char *pairing_advice(const struct pairing *pairing);
