/* Builds a run's processes from its events. They come from three sources, in no order and with overlaps,
 * so they are first collected, then applied by time. */
#pragma once

#include "analyzer/recording/process_events.h"

/* What the events said of one process, beyond what the model keeps. */
struct process_state {
    bool gone, exited, reaped;
    bool has_shim;    /* its last program loaded the shim */
    bool awaits_exe;  /* the kernel reported an exec, and not yet what it mapped */
    bool exec_unseen; /* an exec was announced, and the kernel did not report it */
    bool detached;    /* the kernel reported an exec, and at once that the process was gone */
    uint32_t reaped_by;
    uint64_t rss_floor_bytes;                    /* the peak that it inherited */
    uint64_t first_rss_floor_bytes;              /* the same for its first program that was announced, or 0 */
    struct usage at_exit, children, when_reaped; /* UNMEASURED where no record gave them */
    /* An exec that was announced, and that nothing has confirmed or withdrawn yet. */
    const struct object *announced_exe;
    string_list announced_argv;
    uint64_t announced_t;
};

/* Fills in the run's processes, but for their usage and selection, and frees the events. The run's objects
 * must be there. Returns the state of each process, by its index, for the caller to free. */
struct process_state *process_tree_build(struct run *run, process_event_list *events);
