/* The process records of a run that no shim reports on. */
#pragma once

#include "common/base/map.h"
#include "launcher/background/descendants.h"
#include "launcher/session/objects.h"

#include <linux/perf_event.h>

/* Set the first three, which it borrows, and zero the rest. */
struct process_records {
    struct wire_writer *writer;
    struct object_table *objects;
    const struct descendants *descendants; /* or NULL */
    struct int_map known_pids;
    VEC(struct attached {
        pid_t pid;
        struct usage before;
        uint64_t cpu_before_ns; /* exact, unlike those; or 0 */
    })
    attached;
};

void process_records_free(struct process_records *processes);

/* Describes a process that was running already, and notes what it has used so far. */
void process_records_attach(struct process_records *processes, pid_t pid, uint64_t t);

/* Describes a process that is about to execute `command`. */
void process_records_expect(struct process_records *processes, pid_t pid, char *const *command, uint64_t t);

/* Takes a record from a sampler's ring, and describes any process that it is the first to mention.
 * With `follows_tree`, which must hold for one ring's event only, it records forks, execs and exits too. */
void process_records_take(struct process_records *processes, const struct perf_event_header *record,
                          bool follows_tree);

/* Records what each attached process has used since, and returns the sum: unmeasured if any has gone,
 * unless the descendants account for it. */
struct usage process_records_settle(struct process_records *processes, uint64_t t);
