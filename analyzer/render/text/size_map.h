/* `assay size --raw-map`: each stretch of a file and of its memory, with its labels, in bloaty's layout. */
#pragma once

#include "analyzer/render/text/size_table.h"

/* `labels` is the scan's. Fails, before it prints, if the input lacks what a source needs. */
MUST_CHECK bool size_print_map(const char *path, struct size_scan *scan, const struct size_query *query,
                               const struct string_pool *labels, enum shown_sizes shown, FILE *out,
                               struct error *err);
