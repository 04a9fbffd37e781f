/* Labels every byte of one input by any number of sources, doing each piece of the work once. */
#pragma once

#include "analyzer/size/attribute/addresses.h"
#include "analyzer/size/attribute/memory_regions.h"
#include "analyzer/size/attribute/sources.h"

struct size_scan;

/* Borrows both arguments. Labels are numbers in `labels`, which scans may share. */
struct size_scan *size_scan_new(struct size_input *input, struct string_pool *labels, struct error *err);
void size_scan_free(struct size_scan *scan);

/* The results live as long as the scan. NULL if the input is damaged or lacks what the source
 * needs, after which the scan can only be freed. */
const struct labelling *size_scan_labelling(struct size_scan *scan, const struct size_source *source,
                                            struct error *err);

/* The same for the segment or header that each byte is in. */
const struct labelling *size_scan_layout(const struct size_scan *scan);

/* Which bytes are in flash and which in RAM; NULL if that cannot be told. */
const struct memory_use *size_scan_memory(struct size_scan *scan, struct error *err);

/* Where symbols start in memory, in order, with aliases as one. */
const address_list *size_scan_symbol_starts(struct size_scan *scan, struct error *err);
