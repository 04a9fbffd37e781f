/* Order statistics and moments. */
#include "common/stats/summary.h"

#include <math.h>

int number_order(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

static double quantile(const number_list *sorted, double fraction)
{
    double position = fraction * (double)(sorted->count - 1);
    const double *below = sorted->items + (size_t)position;
    double beyond = position - floor(position);
    return beyond > 0 ? below[0] + beyond * (below[1] - below[0]) : below[0];
}

/* The largest k such that the median lies below the k-th value with a chance of at most 2.5%. */
static size_t median_rank(size_t count)
{
    double n = (double)count, log_term = -n * M_LN2, tail = 0;
    size_t k = 0;
    for (; (tail += exp(log_term)) <= 0.025; k++)
        log_term += log((n - (double)k) / (double)(k + 1));
    return k;
}

static void add_moments(struct summary *s, const number_list *values)
{
    double sum = 0, squares = 0;
    VEC_EACH (value, values)
        sum += *value;
    s->mean = sum / (double)values->count;
    VEC_EACH (value, values)
        squares += (*value - s->mean) * (*value - s->mean);
    s->stddev = values->count > 1 ? sqrt(squares / (double)(values->count - 1)) : NAN;
}

struct summary summary_of(const double *values, size_t count)
{
    number_list sorted = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            VEC_PUSH(&sorted, values[i]);
    struct summary s = {sorted.count, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0};
    if (!sorted.count)
        return s;
    VEC_SORT(&sorted, number_order);
    s.min = quantile(&sorted, 0);
    s.lower_quartile = quantile(&sorted, 0.25);
    s.median = quantile(&sorted, 0.5);
    s.upper_quartile = quantile(&sorted, 0.75);
    s.max = quantile(&sorted, 1);
    add_moments(&s, &sorted);
    size_t rank = median_rank(sorted.count);
    if (rank) {
        s.median_low = sorted.items[rank - 1];
        s.median_high = sorted.items[sorted.count - rank];
    }
    double fence = 3 * (s.upper_quartile - s.lower_quartile);
    VEC_EACH (value, &sorted)
        s.outliers += *value < s.lower_quartile - fence || *value > s.upper_quartile + fence;
    VEC_FREE(&sorted);
    return s;
}
