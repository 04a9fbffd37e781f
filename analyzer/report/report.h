/* The HTML report. This side turns the models into JSON, one benchmark at a time; the page in web/ draws it,
 * and web/types.d.ts describes it. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/history/history.h"
#include "analyzer/profile/stream.h"

#include <stdio.h>

struct report_options {
    const char *title;         /* or NULL for the report's own */
    struct stream_query query; /* which streams to show */
    /* Gains what only the user at the terminal should hear, such as a source file that has changed. It owns
     * its strings. */
    string_list *warnings;
};

/* Whether the set is the several commands of one `assay bench`, which were run to be compared. */
bool report_is_one_series(const struct benchmark_set *set);

/* Each writes a whole page. Errors are left on the stream. `history` is of the same runs, or empty. */
void report_write_benchmarks(const struct benchmark_set *set, const struct history *history,
                             const struct report_options *options, FILE *out);
void report_write_comparison(const struct comparison *comparison, const struct report_options *options,
                             FILE *out);
