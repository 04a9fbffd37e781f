/* Ratios of means, with their relative deviations added in quadrature. */
#include "launcher/hyperfine/ranking.h"

#include <math.h>
#include <stdio.h>

const struct time_unit *time_unit_for(const char *option, double seconds)
{
    static const struct time_unit units[] = {
        {"second", "s", 1, 3}, {"millisecond", "ms", 1e3, 1}, {"microsecond", "µs", 1e6, 1}};
    const struct time_unit *unit = units;
    while (unit < units + COUNT_OF(units) - 1 &&
           (option ? !hyperfine_option_is(option, unit->option) : seconds * unit->per_second < 1))
        unit++;
    return unit;
}

struct human time_unit_format(const struct time_unit *unit, double seconds)
{
    struct human value;
    snprintf(value.text, sizeof value.text, "%.*f", unit->decimals, seconds * unit->per_second);
    return value;
}

const struct timed_benchmark *ranking_fastest(const struct timed_benchmarks *benchmarks)
{
    const struct timed_benchmark *fastest = benchmarks->all.items;
    for (size_t i = 1; i < benchmarks->finished; i++)
        if (benchmarks->all.items[i].wall.mean < fastest->wall.mean)
            fastest = &benchmarks->all.items[i];
    return fastest;
}

static int time_order(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return ORDER(a->benchmark->wall.mean, b->benchmark->wall.mean) ?: ORDER(a->benchmark, b->benchmark);
}

rank_list ranking_against(const struct timed_benchmarks *benchmarks, const struct timed_benchmark *reference,
                          bool by_time)
{
    rank_list ranks = {0};
    const struct summary *other = &reference->wall;
    for (size_t i = 0; i < benchmarks->finished; i++) {
        struct rank rank = {&benchmarks->all.items[i], 1, NAN};
        const struct summary *own = &rank.benchmark->wall;
        if (rank.benchmark != reference && fmin(own->mean, other->mean) == 0) {
            rank.ratio = INFINITY;
        } else if (rank.benchmark != reference) {
            rank.ratio = fmax(own->mean, other->mean) / fmin(own->mean, other->mean);
            rank.spread = rank.ratio * hypot(own->stddev / own->mean, other->stddev / other->mean);
        }
        VEC_PUSH(&ranks, rank);
    }
    if (by_time)
        VEC_SORT(&ranks, time_order);
    return ranks;
}
