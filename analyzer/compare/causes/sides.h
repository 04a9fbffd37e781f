/* The profiles of a base and a head, and how much of each falls in any group of stacks. */
#pragma once

#include "analyzer/compare/causes/runtime_work.h"
#include "analyzer/compare/pairing.h"
#include "analyzer/profile/profile.h"

enum side { BASE, HEAD, SIDES };

struct sides {
    struct profile *profiles[SIDES]; /* both or neither */
    const struct run *runs[SIDES];   /* one of each profile */
    char *missing;                   /* why neither */
    bool is_cpu_time;
    bool is_simulated; /* the weights are counts, with no error of sampling */
    /* The weight of a typical run, or of a harness's iteration. For CPU time it comes from the timed runs,
     * which are more, are paired, and were not slowed by sampling; it includes the time that no sample stands
     * for. */
    double total[SIDES];
    double iterations[SIDES]; /* that a run's weights are divided by: 1, but for a harness */
    double ratio_error;       /* the standard error of log(total[HEAD] / total[BASE]) */
    uint8_t *stack_roles[SIDES], *thread_roles[SIDES];
};

/* `owners` may be NULL. */
struct sides sides_open(const struct pairing *pairing, struct symbols *symbols,
                        const struct stream_query *stream, const struct owner_overrides *owners);
void sides_free(struct sides *sides);

/* The CPU time of a typical run that no sample stands for. */
double sides_unsampled_ns(const struct sides *sides, enum side side);

/* Whether any run had several busy threads. */
bool sides_are_threaded(const struct sides *sides);

/* A part of each side's total, with the variance of that estimate. */
struct amount {
    double share[SIDES], variance[SIDES];
    uint64_t samples[SIDES];
};

/* Fills in one side of `amounts`. Stack `i` counts towards the `per_stack` amounts whose indices start at
 * `groups[i * per_stack]`, less any PROFILE_NONE. The first RUNTIME_THREADS amounts are those threads'. */
void sides_measure(const struct sides *sides, enum side side, const uint32_t *groups, size_t per_stack,
                   struct amount *amounts, size_t amount_count);

/* In a typical run, and in the stream's unit. */
struct difference {
    double base, head, delta;
    double error; /* the standard error of `delta` */
};

struct difference sides_difference(const struct sides *sides, const struct amount *amount);
