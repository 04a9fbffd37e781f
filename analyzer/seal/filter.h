/* For `assay strip`: rewrites profiles and sealed records without some functions and processes. */
#pragma once

#include "analyzer/recording/recording.h"
#include "analyzer/symbols/symbols.h"
#include "common/base/pattern.h"
#include "common/wire/writer.h"

struct function_filter;

/* Functions and JIT methods whose names match `unwanted`, which may be NULL, are left out, and their
 * samples go to their callers. It borrows both arguments. */
NEVER_NULL struct function_filter *function_filter_new(struct symbols *symbols, struct pattern *unwanted);
void function_filter_free(struct function_filter *filter);

/* Leaves out this process's samples and interpreted functions. Call it before the records of its run. */
void function_filter_drop_process(struct function_filter *filter, const struct process *process);

/* Give them each run's records in order, and then the sealed ones. Each returns false for a record that it
 * leaves as it is, for the caller to deal with; otherwise it has written what replaces it, which may be
 * nothing. */
bool function_filter_record(struct function_filter *filter, const struct run *run,
                            const struct wire_record *record, struct wire_writer *out);
bool function_filter_sealed(struct function_filter *filter, const struct sealed_record *record,
                            struct wire_writer *out);

struct filter_removals {
    struct string_pool functions, methods; /* their names */
    uint64_t samples;                      /* of dropped processes */
};

const struct filter_removals *function_filter_removals(const struct function_filter *filter);
