/* The text of `perf script`: every sample in order of time. */
#pragma once

#include "analyzer/compat/perf_data.h"

struct perf_script_style {
    unsigned fields; /* from perf_script_fields */
    struct perf_filter filter;
    uint64_t max_stack;
    bool nanoseconds, hide_call_graph, no_inline, header, full_paths;
    bool relative_times; /* from the first sample that is printed */
};

/* The fields that the values of -F choose; perf's usual ones if there are none. */
MUST_CHECK bool perf_script_fields(const string_list *lists, unsigned *fields, struct error *err);

/* Fails, before it prints, if the recording lacks a field. */
MUST_CHECK bool perf_script_print(const struct perf_data *data, struct perf_script_style *style, FILE *out,
                                  struct error *err);
