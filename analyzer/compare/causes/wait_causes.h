/* Names the functions whose waiting accounts for a change in wall time, and what they wait for. */
#pragma once

#include "analyzer/compare/causes/search.h"

/* `unexplained_ns` is the change that CPU time leaves, or NaN if it seems to leave none: threads that work at
 * once can hide their waits so. Returns how many causes it added. */
size_t search_waits(struct search *search, const struct change *wall, double unexplained_ns);
