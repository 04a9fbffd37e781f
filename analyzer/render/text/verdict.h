/* The parts of a comparison's text that say how it came out. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/render/text/document.h"

/* NULL is inconclusive. */
enum tone change_tone(const struct change *change);

/* Adds five cells: base, head, change, interval and verdict. */
void change_add_cells(struct table *table, const struct metric_change *row);

/* The document's title. In Markdown it opens with the gate's outcome, and what the gate found follows. */
void verdict_print_title(struct document *document, const struct gate *gate, enum tone tone,
                         const char *text);

/* The gate's outcome as a last line, for a terminal. */
void verdict_print_ending(struct document *document, const struct gate *gate);
