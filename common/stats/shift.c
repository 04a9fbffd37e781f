/* Both estimates are the median of a table of sums: of all Walsh averages, or of all cross differences.
 * The table is never built, so that ten thousand runs cost little more than sorting them. */
#include "common/stats/shift.h"

#include "common/stats/critical.h"

#include <math.h>

/* The sums rows[i] + columns[j], both ascending. A triangular table has only those with i <= j. */
struct sums {
    number_list rows, columns;
    bool triangular;
};

static number_list sorted_multiples(const number_list *values, double factor)
{
    number_list sorted = {0};
    VEC_EACH (value, values)
        VEC_PUSH(&sorted, *value * factor);
    VEC_SORT(&sorted, number_order);
    return sorted;
}

struct split {
    size_t count;        /* of the sums that are no larger than the pivot */
    double below, above; /* the largest of those, and the smallest of the rest */
};

static struct split split_at(const struct sums *sums, double pivot)
{
    struct split split = {0, -INFINITY, INFINITY};
    const double *columns = sums->columns.items;
    size_t end = sums->columns.count;
    for (size_t i = 0; i < sums->rows.count; i++) {
        double row = sums->rows.items[i];
        while (end > 0 && row + columns[end - 1] > pivot)
            end--;
        size_t first = sums->triangular ? i : 0, next = end > first ? end : first;
        split.count += next - first;
        if (next > first && row + columns[next - 1] > split.below)
            split.below = row + columns[next - 1];
        if (next < sums->columns.count && row + columns[next] < split.above)
            split.above = row + columns[next];
    }
    return split;
}

/* `rank` counts from 1. Both ends of the search are always sums, so it ends on one exactly. */
static double ranked_sum(const struct sums *sums, size_t rank)
{
    double low = split_at(sums, -INFINITY).above, high = split_at(sums, INFINITY).below;
    while (low < high) {
        double middle = low / 2 + high / 2;
        struct split split = split_at(sums, middle < high ? middle : low);
        if (split.count >= rank)
            high = split.below;
        else
            low = split.above;
    }
    return high;
}

/* With a rank of 0 the interval is the whole range. Frees the table. */
static struct shift from_sums(struct sums *sums, size_t rank)
{
    size_t count = split_at(sums, INFINITY).count;
    rank = rank ? rank : 1;
    struct shift shift = {
        (ranked_sum(sums, (count + 1) / 2) + ranked_sum(sums, count / 2 + 1)) / 2,
        ranked_sum(sums, rank),
        ranked_sum(sums, count + 1 - rank),
    };
    VEC_FREE(&sums->rows);
    VEC_FREE(&sums->columns);
    return shift;
}

/* When there are too few values for ranks to give the confidence, Student's interval makes up the rest. */
static void widen(struct shift *shift, double centre, double reach)
{
    shift->low = isnan(reach) ? NAN : fmin(shift->low, centre - reach);
    shift->high = isnan(reach) ? NAN : fmax(shift->high, centre + reach);
}

struct shift shift_paired(const number_list *differences, double confidence)
{
    size_t count = differences->count, rank = critical_signed_rank(confidence, count);
    struct sums sums = {sorted_multiples(differences, 0.5), sorted_multiples(differences, 0.5), true};
    struct shift shift = from_sums(&sums, rank);
    if (!rank) {
        struct summary s = summary_of(differences->items, count);
        widen(&shift, s.mean,
              count > 1 ? critical_student(confidence, count - 1) * s.stddev / sqrt((double)count) : NAN);
    }
    return shift;
}

static double welch_reach(const struct summary *a, const struct summary *b, double confidence)
{
    if (a->count < 2 || b->count < 2)
        return NAN;
    double u = a->stddev * a->stddev / (double)a->count, v = b->stddev * b->stddev / (double)b->count;
    double degrees = (u + v) * (u + v) / (u * u / (double)(a->count - 1) + v * v / (double)(b->count - 1));
    return critical_student(confidence, (size_t)fmax(1, degrees)) * sqrt(u + v);
}

/* Runs that drift say less than independent ones. This is how much wider that makes an interval, judged by
 * how often a value stays on the same side of the median as the one before. */
static double drift_factor(const number_list *values, double median)
{
    double agreement = 0, count = (double)values->count;
    for (size_t i = 1; i < values->count; i++)
        agreement += ORDER(values->items[i], median) * ORDER(values->items[i - 1], median);
    /* Independent values agree this well about once in ten. */
    if (agreement < 1.28 * sqrt(count))
        return 1;
    return sqrt((count + agreement) / (count - agreement));
}

struct shift shift_unpaired(const number_list *base, const number_list *head, double confidence)
{
    size_t rank = critical_rank_sum(confidence, base->count, head->count);
    struct sums sums = {sorted_multiples(base, -1), sorted_multiples(head, 1), false};
    struct shift shift = from_sums(&sums, rank);
    struct summary a = summary_of(base->items, base->count), b = summary_of(head->items, head->count);
    if (!rank || a.count < 2 || b.count < 2)
        widen(&shift, b.mean - a.mean, welch_reach(&a, &b, confidence));
    double factor = fmax(drift_factor(base, a.median), drift_factor(head, b.median));
    shift.low -= (factor - 1) * (shift.estimate - shift.low);
    shift.high += (factor - 1) * (shift.high - shift.estimate);
    return shift;
}
