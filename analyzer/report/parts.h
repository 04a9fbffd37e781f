/* The parts of a report's JSON. Each function returns a new reference. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/profile/profile.h"
#include "analyzer/render/json/values.h"

/* What the benchmarks of one page share. */
struct report_context {
    struct symbols *symbols;
    size_t benchmark_count; /* they divide the page's limits among them */
    bool with_identities;   /* functions will be matched with those of another build */
    string_list *warnings;
    struct stream_query query;    /* which streams to show */
    const struct benchmark *base; /* of the benchmark in hand, or NULL */
};

/* One benchmark's part of a limit that holds for the page, but no less than `least`. */
static inline size_t report_allowance(const struct report_context *context, size_t for_page, size_t least)
{
    size_t part = for_page / context->benchmark_count;
    return part > least ? part : least;
}

json_t *report_benchmark(const struct report_context *context, const struct benchmark *benchmark,
                         const metric_list *metrics);

/* The machine, compiler and options that a run's title names. */
json_t *report_subject(struct symbols *symbols, const struct run *run);

/* A run as `show --json` gives it, with only the selected processes, and their place in time. */
json_t *report_run(const struct report_context *context, const struct run *run);

/* Appends one for each stream of the runs. Returns the first, for the caller to free; or NULL. */
struct profile *report_profiles(const struct report_context *context, const run_list *runs, json_t *profiles,
                                json_t *warnings);

/* Keeps `node_limit` nodes at most. One more function, after the profile's last, stands for the rest. */
json_t *report_call_tree(const struct profile *profile, size_t node_limit);

/* The sizes of the functions in the benchmark's own objects. `profile` may be NULL. */
json_t *report_sizes(const struct report_context *context, const struct run *run,
                     const struct profile *profile);
