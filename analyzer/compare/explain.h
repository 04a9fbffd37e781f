/* Explains a pairing's changes: why_explain, and those of its steps that have a file of their own. */
#pragma once

#include "analyzer/compare/matching.h"

/* Fills `pairing->why` from its metrics and conditions, with the instructions of up to `listings` functions.
 */
void why_explain(struct pairing *pairing, struct symbols *symbols, size_t listings);

/* Fills in `pulled_in_by` for the functions that only one side has, if its files are still at hand. */
void explain_linking(struct why *why, const struct matching *matching, enum side side);

/* Fills in the function's `instructions`, if both sides that have it sampled it. */
void explain_instructions(struct function_change *change, const struct matching *matching,
                          const struct matched_function *function);

/* Fills in the causes, once the rest of the pairing is known. */
void explain_causes(struct pairing *pairing, const struct matching *matching);

/* The match that a listed function came from. */
static inline const struct matched_function *match_of(const struct matching *matching,
                                                      const struct function_change *change)
{
    return &matching->functions.items[change->match];
}
