/* The HTML report. This side turns the models into one JSON value; the page in web/ draws it, and
 * web/types.d.ts describes it. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/profile/stream.h"
#include "analyzer/render/json/values.h"

/* Whether the set is the several commands of one `assay bench`, which were run to be compared. */
bool report_is_one_series(const struct benchmark_set *set);

/* Each returns a new reference, and appends what only the user at the terminal should hear, such as a
 * source file that has changed, to `warnings`, which owns its strings. */
NEVER_NULL json_t *report_of_benchmarks(const struct benchmark_set *set, struct stream_query query,
                                        string_list *warnings);
NEVER_NULL json_t *report_of_comparison(const struct comparison *comparison, struct stream_query query,
                                        string_list *warnings);

/* Writes the whole page. A NULL `title` takes the report's own. Errors are left on the stream. */
void report_write_page(json_t *report, const char *title, FILE *out);
