/* How far one set of measurements lies from another: Hodges and Lehmann's estimate, and the interval of
 * the matching rank test. Outliers hardly move either, and no shape of noise is assumed. */
#pragma once

#include "common/stats/summary.h"

/* The bounds are NaN when a side has a single value. */
struct shift {
    double estimate, low, high;
};

/* From the difference within each pair; there is at least one. */
struct shift shift_paired(const number_list *differences, double confidence);

/* From `base` to `head`. Each has at least one value, in the order of measurement. */
struct shift shift_unpaired(const number_list *base, const number_list *head, double confidence);
