/* The process records of a run that no shim reports on. */
#pragma once

#include "common/base/map.h"
#include "launcher/host/process_tree.h"
#include "launcher/session/objects.h"

#include <linux/perf_event.h>

/* Set the first two, which it borrows, and zero the rest. */
struct census {
    struct wire_writer *writer;
    struct object_table *objects;
    struct int_map known_pids;
    VEC(struct attached {
        pid_t pid;
        struct usage before;
    })
    attached;
};

void census_free(struct census *census);

/* Describes a process that was running already, and notes what it has used so far. */
void census_attach(struct census *census, pid_t pid, uint64_t t);

/* Describes a process that is about to execute `command`. */
void census_expect(struct census *census, pid_t pid, char *const *command, uint64_t t);

/* Records how that process ended, as wait4 had it. */
void census_reap(struct census *census, pid_t pid, int status, const struct usage *usage, uint64_t t);

/* Takes a record from a sampler's ring, and describes any process that it is the first to mention.
 * With `follows_tree`, which must hold for one ring's event only, it records forks, execs and exits too. */
void census_take(struct census *census, const struct perf_event_header *record, bool follows_tree);

/* Records what each attached process has used since, and returns the sum: unmeasured if any has gone. */
struct usage census_settle(struct census *census, uint64_t t);
