/* A suite's recording is its own journal: each run's `meta` says which of the plan's runs it is. */
#pragma once

#include "launcher/suite/plan.h"

/* Appends the KEY=VALUE pairs for one run. The list owns them. */
void journal_describe_run(const struct plan *plan, const struct planned_benchmark *benchmark, uint64_t repeat,
                          string_list *meta);

/* Marks in the plan the runs that an earlier sitting finished. `*whole_bytes` leaves out a last run that was
 * cut short. Fails if the file is not from the same plan. */
MUST_CHECK bool journal_read(struct plan *plan, const char *path, size_t *whole_bytes, struct error *err);
