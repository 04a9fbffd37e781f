/* Nearly every commit moves an exact figure a little, so only the large moves are told one by one. */
#include "analyzer/history/exact_changes.h"

#include <math.h>

#define STEP_SHARE 0.0045
#define DRIFT_SHARE 0.02

static bool differ(const struct series *series, size_t a, size_t b, double share)
{
    double before = series->values.items[a], after = series->values.items[b];
    return fabs(after - before) > fmax(series->resolution, share * fabs(before));
}

static void add_drift(struct series *series, size_t first, size_t last)
{
    while (first < last && !differ(series, first, first + 1, 0))
        first++;
    while (first < last && !differ(series, last - 1, last, 0))
        last--;
    if (differ(series, first, last, DRIFT_SHARE))
        VEC_PUSH(&series->changes,
                 {true, first, last, series->values.items[first], series->values.items[last]});
}

void exact_changes_find(struct series *series)
{
    size_t count = series->values.count, level_first = 0;
    for (size_t at = 1; at < count; at++) {
        if (!differ(series, at - 1, at, STEP_SHARE))
            continue;
        if (at + 1 < count && !differ(series, at - 1, at + 1, STEP_SHARE)) {
            at++;
            continue;
        }
        add_drift(series, level_first, at - 1);
        struct change_point step = {false, at, 0, series->values.items[at - 1], series->values.items[at],
                                    at,    at, at};
        for (size_t i = 0; i < STEP_PLACES; i++)
            step.likelihoods[i] = i == STEP_REACH ? 0 : -INFINITY;
        VEC_PUSH(&series->changes, step);
        level_first = at;
    }
    if (count)
        add_drift(series, level_first, count - 1);
}
