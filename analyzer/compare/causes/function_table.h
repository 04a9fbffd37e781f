/* The evidence beneath the causes: the functions whose own time or size changed. */
#pragma once

#include "analyzer/compare/causes/matching.h"

/* Fills in `why->functions`. `sides` are those of CPU time, and may be missing. */
void function_table_fill(struct why *why, struct matching *matching, const struct sides *sides,
                         size_t listings);
