/* The benchmarks of a command line, in hyperfine's order, and what their runs gave. */
#pragma once

#include "common/stats/summary.h"
#include "launcher/hyperfine/settings.h"

/* In seconds. */
struct timing {
    double wall, user, system;
    uint64_t max_rss_bytes;
    int exit_code; /* 128 and more for a signal */
};

struct parameter_value {
    const char *name, *value;
};

/* It owns all but `output` and the parameters, which are the scan's. */
struct timed_benchmark {
    char *command, *name;
    char *title; /* the name, with the parameters that the command does not use */
    char *setup, *prepare, *conclude, *cleanup; /* or NULL */
    const char *output;                         /* "null", "pipe", "inherit" or a path */
    VEC(struct parameter_value) parameters;     /* sorted by name */

    VEC(struct timing) runs;
    struct summary wall;
    double user, system; /* means */
};

struct timed_benchmarks {
    VEC(struct timed_benchmark) all; /* the reference comes first */
    size_t finished;
    parameter_scan scan;
};

/* The caller frees them whatever the result. */
MUST_CHECK bool timed_benchmarks_expand(struct timed_benchmarks *benchmarks,
                                        const struct hyperfine_options *options, struct error *err);
void timed_benchmarks_free(struct timed_benchmarks *benchmarks);
