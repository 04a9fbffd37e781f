/* Copies a recording without some processes and functions. Every figure that stays is as it was measured. */
#pragma once

#include "analyzer/recording/recording.h"
#include "analyzer/seal/filter.h"
#include "common/base/selection.h"

struct strip {
    const struct selection *kept;   /* borrowed: the processes that stay */
    struct function_filter *filter; /* borrowed; it keeps its own account of what it removed */
    /* The processes that were removed: how many had each name. */
    struct string_pool names;
    VEC(uint64_t) counts;
};

/* Writes the runs, their symbol data and an index. Failures to write are left in `out`. */
void strip_write(struct strip *strip, const struct recording *recording, struct wire_writer *out);
void strip_free(struct strip *strip);
