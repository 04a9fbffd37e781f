/* A series of figures, and the changes that were found in it. */
#pragma once

#include "common/stats/summary.h"

#include <stdint.h>

/* How far from its best fit a step may be placed, in points. */
enum { STEP_REACH = 8, STEP_PLACES = 2 * STEP_REACH + 1 };

struct change_point {
    bool is_drift;
    size_t first; /* the first point at the new level; or where a drift begins */
    size_t last;  /* of a drift */
    double before, after;
    size_t earliest, latest; /* the points at which a step may well be */
    /* The log-likelihood of a step at each point from `best_fit` - STEP_REACH on. */
    size_t best_fit;
    double likelihoods[STEP_PLACES];
};

struct series {
    number_list values;
    /* One for each value. Points of different series have the same if they measure the same commit. */
    VEC(uint64_t) places;
    size_t family;     /* series that are alike in noise, as those of one metric are; numbered from 0 */
    double weight;     /* its share of the false alarms, relative to the others' */
    double resolution; /* a difference no larger means nothing */
    bool exact;        /* it has no noise */

    /* The results. */
    VEC(struct change_point) changes; /* in order */
    double last_level;
    size_t unconfirmed; /* how many last points lie apart, but are too few to be a level */
};

static inline void series_free(struct series *series)
{
    VEC_FREE(&series->values);
    VEC_FREE(&series->places);
    VEC_FREE(&series->changes);
}
