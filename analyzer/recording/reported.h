/* The results that a harness gave for itself. */
#pragma once

#include "common/base/map.h"

struct reported_result {
    const char *name, *unit;
    double value;       /* or NaN */
    const char *reason; /* for that */
    bool skipped;       /* by the harness itself */
    bool higher_is_better;
    bool judged;             /* it stands for the time of the run */
    const char *frame;       /* part of the name of a function that was on the stack while it ran, or NULL */
    uint64_t begin_t, end_t; /* it ran between these, if the second is not 0 */
};

struct reported {
    const char *harness;
    const char *problem; /* why its results could not be read, or NULL */
    bool self_timed;     /* the command chose how much to do, so its own totals say nothing */
    double iterations;   /* of all its benchmarks, or 0 if it did not say */
    VEC(struct reported_result) results;
    struct string_pool names; /* numbered as the results are */
};

void reported_free(struct reported *reported);

/* The result of that name, or NULL. */
const struct reported_result *reported_find(const struct reported *reported, const char *name);
