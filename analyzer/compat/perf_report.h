/* The table of `perf report --stdio`: samples added up by the keys that it is sorted on. */
#pragma once

#include "analyzer/compat/perf_data.h"
#include "analyzer/compat/perf_graph.h"

/* Figures, and then the keys that tell rows apart. */
enum perf_column {
    PERF_CHILDREN,
    PERF_SELF,
    PERF_SAMPLES,
    PERF_PERIOD,
    PERF_COMMAND,
    PERF_THREAD,
    PERF_OBJECT,
    PERF_SYMBOL,
    PERF_LINE,
    PERF_FILE,
    PERF_CPU,
    PERF_COLUMNS,
    PERF_FIRST_KEY = PERF_COMMAND,
};

struct perf_layout {
    enum perf_column columns[PERF_COLUMNS];
    size_t column_count;
    bool children;               /* add what each row calls */
    bool sample_counts, periods; /* as columns */
    bool no_inline, quiet;       /* the second leaves out the headings */
    bool full_paths, hide_unresolved;
    const char *separator; /* between columns, or NULL */
    uint64_t max_stack;
    double least_percent;
    struct perf_filter filter;
    struct perf_graph_style graph;
};

/* Sets the columns from the values of --fields and --sort, either of which may be NULL. */
MUST_CHECK bool perf_layout_choose(struct perf_layout *layout, const char *fields, const char *sort,
                                   struct error *err);

void perf_report_print(const struct perf_data *data, const struct perf_layout *layout, FILE *out);
