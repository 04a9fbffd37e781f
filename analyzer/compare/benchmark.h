/* Groups runs into benchmarks by name, and sorts out the runs that statistics may use. */
#pragma once

#include "analyzer/metrics/metric.h"
#include "analyzer/metrics/run_facts.h"
#include "analyzer/recording/recording.h"
#include "common/stats/summary.h"

typedef VEC(const struct run *) run_list;

/* It borrows its runs. Each list is in the order of recording. */
struct benchmark {
    const char *name;
    const char *base_of; /* the name of its head, if it is the base of a series of two sides; or NULL */
    bool is_head;        /* of such a series */
    run_list runs;       /* all of them: at least one */
    run_list timed;      /* complete, successful, and not made for the sake of a profile */
    run_list profiled;   /* complete and successful, with --profile; timed too only if no other run is */
    run_list failed;     /* ended by a signal, a time limit or a status other than 0 */
    run_list incomplete; /* their recording was cut short */
    bool timed_while_sampled;
};

/* A zeroed set is empty. Adding to it moves its benchmarks. */
struct benchmark_set {
    VEC(struct benchmark) benchmarks; /* in the order of bench's command line, or else of first appearance */
    metric_list metrics;              /* those of any run */
    struct symbols *symbols;
    struct string_pool names, run_ids;
    struct int_map numbers; /* in `benchmarks`, from 1, by the address of a name in `names` */
};

/* Adds the runs, but for any that the set already has. The recording must outlive the set. */
void benchmark_set_add(struct benchmark_set *set, const struct recording *recording);
void benchmark_set_add_run(struct benchmark_set *set, const struct run *run);
void benchmark_set_free(struct benchmark_set *set);

/* The benchmark of that name, or NULL. */
const struct benchmark *benchmark_find(const struct benchmark_set *set, const char *name);

/* The metric in each timed run, as metric_read_runs gives it. The caller frees the list. */
number_list benchmark_values(const struct benchmark *benchmark, const struct metric *metric);
/* Its median, with the scope of the runs or the reason that there is none; and the rest of its summary. */
struct metric_value benchmark_read(const struct benchmark *benchmark, const struct metric *metric,
                                   struct summary *summary);
struct summary benchmark_summary(const struct benchmark *benchmark, const struct metric *metric);

/* The run that stands for the benchmark where one must: its last timed run, or else its last. */
const struct run *benchmark_example(const struct benchmark *benchmark);

/* What was left out of the statistics: "2 failed, 1 incomplete", or "". The caller frees it. */
NEVER_NULL char *benchmark_left_out(const struct benchmark *benchmark);
