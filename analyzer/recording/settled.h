/* `settled` records. Some figures are worked out from other processes' records: a parent's own time from its
 * children's, the totals from all. Before `strip` removes those records, it writes the results down. */
#pragma once

#include "analyzer/recording/model.h"
#include "common/wire/writer.h"

#define RECORD_SETTLED "settled"

void settled_write_totals(struct wire_writer *out, const struct run *run, uint64_t removed_processes);

/* `parent` is the nearest ancestor that stays, or NULL. */
void settled_write_process(struct wire_writer *out, const struct run *run, const struct process *process,
                           const struct process *parent);

/* Replaces what was worked out by what the run's `settled` records say. */
void settled_apply(struct run *run);
