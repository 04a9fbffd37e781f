/* A process that starts a setup or a server, and stays the ancestor of all that this leaves running, daemons
 * too. When the suite lets go of it, or is killed, it ends them. */
#pragma once

#include "launcher/host/process_tree.h"
#include "launcher/supervise/child.h"

struct keeper_plan {
    struct child first;
    bool waits; /* for `first` to end; if not, that is a server, which Ctrl-C does not reach */
    const struct child *teardown; /* to run if the suite is killed, or NULL */
    int log_fd;                   /* a file in memory, of which only the end is kept */
};

/* A zeroed one has not been started. */
struct keeper {
    pid_t pid;
    int fd;
};

/* Fails if the child cannot be executed. `*status` is as from wait, or 0 for a server. The caller stops the
 * keeper whatever the result. */
MUST_CHECK bool keeper_start(struct keeper *keeper, const struct keeper_plan *plan, int *status,
                             struct error *err);

/* Appends the processes that it keeps. */
void keeper_list(const struct keeper *keeper, pid_list *pids);
bool keeper_is_idle(const struct keeper *keeper);

/* Returns when they have gone: by SIGTERM, or by SIGKILL ten seconds later. */
void keeper_stop(struct keeper *keeper);
