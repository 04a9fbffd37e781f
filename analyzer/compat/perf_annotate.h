/* The text of `perf annotate --stdio`: whole functions, with each instruction's share of the samples. */
#pragma once

#include "analyzer/compat/perf_data.h"

#include <stdio.h>

struct perf_annotate_style {
    const char *symbol;  /* or NULL for every function that has samples; mangled or not */
    const char *objects; /* or NULL: base names or paths, with commas between */
    bool colour, line_summary, full_paths, no_source, intel_syntax;
    bool sample_counts, periods; /* in place of percentages */
    bool global, by_hits;        /* percentages are of the whole profile; and of samples, not of periods */
};

/* Sets the last two from the value of --percent-type. */
MUST_CHECK bool perf_annotate_percent_type(struct perf_annotate_style *style, const char *text,
                                           struct error *err);

/* Adds a sentence to `warnings` for what cannot be shown. */
void perf_annotate_print(const struct perf_data *data, const struct perf_annotate_style *style, FILE *out,
                         string_list *warnings);
