/* A comparison for people: on a terminal, or as Markdown. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/render/text/document.h"

/* `everything` adds the metrics that did not change, and lifts the limits on the length of lists. */
void comparison_print(struct document *document, const struct comparison *comparison, bool everything);

/* The part of that which says why: causes, functions, instructions and conditions. */
void why_print(struct document *document, const struct pairing *pairing, bool everything);

/* The part of that about jobs, with at most `most` of them. */
void job_changes_print(struct document *document, const struct job_changes *changes, size_t most);
