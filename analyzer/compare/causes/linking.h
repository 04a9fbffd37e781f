/* Why a function is in one build only. */
#pragma once

#include "analyzer/compare/causes/matching.h"

/* Fills in `pulled_in_by` for the functions that only this side has, if it was sealed or its files are still
 * at hand. */
void linking_trace(struct why *why, const struct matching *matching, enum side side);
