/* The jobs of both sides' runs, matched by name: a row for each name, with its figures in each run. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/jobs/jobs.h"

enum job_figure { JOB_COUNT, JOB_OWN_NS, JOB_CPU_NS, JOB_PATH_NS, JOB_FIGURES };

/* Sums over the jobs of that name in one run. CPU time may be NaN. */
struct job_cell {
    double of[JOB_FIGURES];
    const struct job *longest; /* or NULL */
};

struct job_row {
    const char *name, *tool;
    const char *base_name; /* if it had another, or NULL */
    enum tool_kind kind;
    bool names_a_file;
    bool is_command;        /* that was measured */
    struct job_cell *cells; /* by run */
};

struct job_table {
    VEC(struct job_tree) trees; /* the base's runs, and then the head's */
    size_t base_runs;
    VEC(struct job_row) rows;
};

/* Returns false, and an empty table, if neither side has jobs worth the name. */
bool job_table_build(struct job_table *table, const run_list *base, const run_list *head);
void job_table_free(struct job_table *table);

/* One figure in each run of a side. The caller frees the list. */
number_list job_row_values(const struct job_table *table, const struct job_row *row, bool head,
                           enum job_figure figure);
/* Their median: 0 where the job is mostly absent. */
double job_row_typical(const struct job_table *table, const struct job_row *row, bool head,
                       enum job_figure figure);

/* Adds one row's figures to another's. */
void job_row_add(const struct job_table *table, struct job_row *sum, const struct job_row *row);
