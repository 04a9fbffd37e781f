/* One iteration of one of a harness's benchmarks. It takes the place of a run when a change is explained. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/compare/change.h"

/* A zeroed one is of nothing. */
struct iteration {
    const struct metric *result; /* reported.NAME, or NULL */
    struct change wall, cpu;     /* in nanoseconds; a rate is inverted */
    bool has_cpu;
    /* Its CPU time is the process's, shared out. Otherwise the time that was reported is taken for it, which
     * holds only if the benchmark does not wait. */
    bool cpu_is_measured;
};

/* `result` is one of `metrics`. It gives a zeroed one if that is neither a time nor a rate. */
struct iteration iteration_measure(const metric_list *metrics, const struct metric *result,
                                   const run_list *base, const run_list *head,
                                   const struct change_rules *rules);

/* How long one iteration took in that run, or NaN. */
double iteration_ns(const struct iteration *iteration, const struct run *run);

/* Whether the benchmark is all that the run did. */
bool iteration_fills_run(const struct run *run);
