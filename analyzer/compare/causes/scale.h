/* Refines the ratio of two sides' CPU times from their profiles. */
#pragma once

#include "analyzer/compare/causes/sides.h"

/* The parts of one family may well have changed together. */
struct scale_part {
    const struct amount *amount;
    uint32_t family;
    bool likely_changed;
};
typedef VEC(struct scale_part) scale_part_list;

/* Moves `sides->total[HEAD]`, within the error of the timed runs, to where the most parts are unchanged, and
 * narrows that error. It reorders the parts. */
void scale_refine(struct sides *sides, scale_part_list *parts);
