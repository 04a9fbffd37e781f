/* Bencher knows a benchmark or a measure by a slug of at most 64 characters: its name in lower case, with a
 * hyphen for each run of other characters than letters and digits. */
#pragma once

#include "common/base/map.h"

/* The name itself, if it fits and its slug is not yet in `slugs`; or else its two ends and a hash of the
 * whole. Adds the result's slug. The caller frees the result. */
NEVER_NULL char *bencher_name(const char *name, struct string_pool *slugs);
