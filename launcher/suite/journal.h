/* A suite's recording is its own journal: each run's `meta` says which of the plan's runs it is. */
#pragma once

#include "common/base/buffer.h"
#include "launcher/suite/plan.h"

/* Appends the KEY=VALUE pairs for one run. The list owns them. */
void journal_describe_run(const struct plan *plan, const struct planned_benchmark *benchmark, uint64_t repeat,
                          string_list *meta);

struct journal {
    size_t whole_bytes; /* of the file, less a last run that was cut short */
    struct string_pool
        changed; /* the options and keys that its runs had other values of; the caller frees it */
};

/* Marks in the plan the runs that an earlier attempt finished, and fills in a zeroed journal. Fails if the
 * file is not from the same plan. */
MUST_CHECK bool journal_read(struct journal *journal, struct plan *plan, const char *path, struct error *err);

/* Appends the benchmark's runs in that recording, if it can be read. */
void journal_copy_runs(const char *path, const struct planned_benchmark *benchmark, struct buffer *runs);
