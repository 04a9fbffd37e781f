/* On a noisy machine the timed runs give the ratio of the totals only roughly, and its error would show as a
 * change in every large function. But most of a program is usually unchanged, and each unchanged part gives
 * the ratio again, free of the machine's noise: it is the inverse of the ratio of the part's shares.
 *
 * So each candidate ratio costs the squares of its distances from these estimates, in standard errors. A
 * part's cost is capped, since it may have changed, and so is its family's. The cheapest candidate wins. */
#include "analyzer/compare/causes/scale.h"

#include <math.h>

enum { CANDIDATES = 101, FEWEST_SAMPLES = 10 };

/* In standard errors of the timed runs. */
#define SEARCH_WIDTH 2.5
/* Layout and caches move the time of unchanged code by about this fraction. */
#define USUAL_DRIFT 0.02
#define MOST_COST 9.0
#define MOST_COST_IF_LIKELY_CHANGED 3.0

struct estimate {
    double log_ratio, variance;
};

static bool estimate_from(const struct amount *amount, struct estimate *estimate)
{
    *estimate = (struct estimate){0, USUAL_DRIFT * USUAL_DRIFT};
    for (enum side side = BASE; side < SIDES; side++) {
        if (amount->samples[side] < FEWEST_SAMPLES || !(amount->share[side] > 0))
            return false;
        estimate->log_ratio += (side == BASE ? 1 : -1) * log(amount->share[side]);
        estimate->variance += amount->variance[side] / (amount->share[side] * amount->share[side]);
    }
    return true;
}

static double cost_of(struct estimate estimate, double log_ratio)
{
    return fmin(pow(log_ratio - estimate.log_ratio, 2) / estimate.variance, MOST_COST);
}

static int family_order(const void *left, const void *right)
{
    const struct scale_part *a = left, *b = right;
    return ORDER(a->family, b->family) ?: ORDER(a->amount, b->amount);
}

/* Adds the costs of the family that starts at `first`, and returns its end. */
static size_t add_family(const scale_part_list *parts, size_t first, const double *candidates, double *costs)
{
    double own[CANDIDATES] = {0}, least = INFINITY;
    size_t end = first;
    for (struct estimate estimate;
         end < parts->count && parts->items[end].family == parts->items[first].family; end++)
        if (estimate_from(parts->items[end].amount, &estimate))
            for (size_t i = 0; i < CANDIDATES; i++)
                own[i] += cost_of(estimate, candidates[i]);
    for (size_t i = 0; i < CANDIDATES; i++)
        least = fmin(least, own[i]);
    for (size_t i = 0; i < CANDIDATES; i++)
        costs[i] += fmin(own[i] - least,
                         parts->items[first].likely_changed ? MOST_COST_IF_LIKELY_CHANGED : MOST_COST);
    return end;
}

void scale_refine(struct sides *sides, scale_part_list *parts)
{
    if (!(sides->total[BASE] > 0 && sides->total[HEAD] > 0))
        return;
    double timed = log(sides->total[HEAD] / sides->total[BASE]), candidates[CANDIDATES], costs[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++) {
        double errors = SEARCH_WIDTH * (2.0 * (double)i / (CANDIDATES - 1) - 1);
        candidates[i] = timed + errors * sides->ratio_error;
        costs[i] = errors * errors;
    }
    VEC_SORT(parts, family_order);
    for (size_t first = 0; first < parts->count;)
        first = add_family(parts, first, candidates, costs);
    size_t best = 0;
    for (size_t i = 0; i < CANDIDATES; i++)
        best = costs[i] < costs[best] ? i : best;
    double precision = 1 / (sides->ratio_error * sides->ratio_error);
    struct estimate estimate;
    VEC_EACH (part, parts)
        if (!part->likely_changed && estimate_from(part->amount, &estimate) &&
            cost_of(estimate, candidates[best]) < MOST_COST)
            precision += 1 / estimate.variance;
    sides->total[HEAD] = sides->total[BASE] * exp(candidates[best]);
    sides->ratio_error = 1 / sqrt(precision);
}
