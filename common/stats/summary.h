/* Describes one set of measurements. */
#pragma once

#include "common/base/vec.h"

typedef VEC(double) number_list;

/* A figure that the count does not allow is NaN: all of them for none, the spread for one. */
struct summary {
    size_t count;
    double min, lower_quartile, median, upper_quartile, max;
    double mean, stddev;
    double median_low, median_high; /* a 95% interval of the median, from six values on */
    size_t outliers;                /* more than three interquartile ranges beyond a quartile */
};

/* Values that are NaN are left out. */
struct summary summary_of(const double *values, size_t count);

/* A qsort comparison of two doubles. */
int number_order(const void *a, const void *b);
