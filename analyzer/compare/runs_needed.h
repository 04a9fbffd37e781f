/* Foresees how many more runs it takes for an interval to come clear of some bounds. */
#pragma once

#include <stddef.h>

/* All are changes as a fraction of the base, or the logarithms of ratios. */
struct open_question {
    size_t runs;
    double estimate, error;
    double reach_in_errors; /* of the interval, either way */
    /* It is settled by an interval that lies above `above`, below `below`, or within `margin` of 0. */
    double above, below, margin;
};

/* How many more make it likelier than not, to two digits. */
size_t runs_needed(const struct open_question *question);
