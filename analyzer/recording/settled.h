/* `settled` records. Some figures are worked out from other processes' records: a parent's own time from its
 * children's, the totals from all. Before `strip` removes those records, it writes the results down. */
#pragma once

#include "analyzer/recording/model.h"
#include "common/wire/writer.h"

#define RECORD_SETTLED "settled"

struct settled_record {
    uint64_t pid, t; /* `pid` is UNMEASURED for the run's totals */
    struct usage usage;
    property_list unavailable;
    /* Of the run. */
    counter_list counters;
    uint64_t tree_rss_bytes, removed_processes;
    bool tree_rss_sampled;
    /* Of a process; the last three only if it `has_program`. */
    uint32_t ppid;
    bool has_program, selected;
    uint64_t object;
    string_list argv;
};

void settled_write_totals(struct wire_writer *out, const struct run *run, uint64_t removed_processes);

/* `parent` is the nearest ancestor that stays, or NULL. */
void settled_write_process(struct wire_writer *out, const struct run *run, const struct process *process,
                           const struct process *parent);

/* Replaces what was worked out by what the record says, and takes over the record's lists. */
void settled_apply(struct run *run, struct settled_record *record);
