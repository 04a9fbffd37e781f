/* Compares the machine code of two builds of a function. */
#pragma once

#include "analyzer/compare/causes/matching.h"

/* Fills in the change's `instructions`, if both sides that have the function sampled it. */
void instructions_align(struct function_change *change, const struct sides *sides,
                        const struct matched_function *function);

/* Whether they differ in more than addresses. False also where the function is too cold to have been sealed.
 */
bool instructions_differ(const struct sides *sides, const struct matched_function *function);
