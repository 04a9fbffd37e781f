/* What the summary and the tables share: units of time, and each benchmark's speed against another's. */
#pragma once

#include "common/base/units.h"
#include "launcher/hyperfine/benchmarks.h"

struct time_unit {
    const char *option, *symbol;
    double per_second;
    int decimals;
};

/* The one that --time-unit names or, if that is NULL, the one that suits these seconds. */
NEVER_NULL const struct time_unit *time_unit_for(const char *option, double seconds);
/* With no symbol. */
struct human time_unit_format(const struct time_unit *unit, double seconds);

struct rank {
    const struct timed_benchmark *benchmark;
    double ratio;  /* the slower mean over the faster */
    double spread; /* NaN for the reference, and after a single run */
};
typedef VEC(struct rank) rank_list;

const struct timed_benchmark *ranking_fastest(const struct timed_benchmarks *benchmarks);
/* The finished ones, in their own order or the fastest first. The caller frees the list. */
rank_list ranking_against(const struct timed_benchmarks *benchmarks, const struct timed_benchmark *reference,
                          bool by_time);
