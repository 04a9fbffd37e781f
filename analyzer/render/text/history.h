/* A history for people: one section for each finding. */
#pragma once

#include "analyzer/history/history.h"
#include "analyzer/render/text/document.h"

/* Unless `all`, a long table is cut after its largest changes. */
void history_print(struct document *document, const struct history *history, bool all);
