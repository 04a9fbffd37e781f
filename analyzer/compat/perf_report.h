/* The table of `perf report --stdio`: samples added up by the keys that it is sorted on. */
#pragma once

#include "analyzer/compat/perf_data.h"
#include "analyzer/compat/perf_graph.h"

enum perf_key { PERF_KEY_COMMAND, PERF_KEY_THREAD, PERF_KEY_OBJECT, PERF_KEY_SYMBOL, PERF_KEYS };

struct perf_layout {
    enum perf_key keys[PERF_KEYS];
    size_t key_count;
    bool children;         /* add what each row calls, and sort by that */
    bool sample_counts;    /* as a column */
    bool no_inline, quiet; /* the second leaves out the headings */
    double least_percent;
    struct perf_graph_style graph;
};

/* Sets the keys from the value of --sort. */
MUST_CHECK bool perf_layout_sort(struct perf_layout *layout, const char *keys, struct error *err);

void perf_report_print(const struct perf_data *data, const struct perf_layout *layout, FILE *out);
