/* Sealing: embedding in a recording what its reports need from other files. */
#pragma once

#include "analyzer/profile/symbols.h"
#include "common/base/pattern.h"
#include "common/wire/writer.h"

/* Whether records of this type belong to the file, not to the run before them. Any of them may be joined
 * or dropped in any order, and copies with the same bytes are redundant. */
bool seal_is_record(const char *type);

/* For `strip --function`. Functions and JIT methods whose names match are left out of what it writes, and
 * their samples go to their callers. */
struct function_filter;

/* Borrows both. */
NEVER_NULL struct function_filter *function_filter_new(struct symbols *symbols, struct pattern *unwanted);
void function_filter_free(struct function_filter *filter);

/* Give it a run's records in order. It returns false for one that is not the profile's, which the caller
 * copies as it sees fit; otherwise it has written what replaces the record, which may be nothing.
 * Sealed records are always dropped. */
bool function_filter_record(struct function_filter *filter, const struct run *run,
                            const struct wire_record *record, struct wire_writer *out);
