/* Waits for whatever ends a measurement: a signal, a request, its command, or the processes that it is of. */
#pragma once

#include "launcher/background/scope.h"
#include "launcher/session/session.h"
#include "launcher/supervise/child.h"

#include <signal.h>
#include <sys/resource.h>

struct watch {
    int request_fd; /* set it to end when that is readable */
    int signal;     /* the one that asked for the end, or 0 */

    /* The command, if there is one. */
    pid_t command;
    bool command_ended;
    int status; /* as from wait */
    struct rusage usage;

    /* The rest is the watch's own. */
    struct child child;
    int signal_fd, process_fd;
    size_t processes_ended;
    struct {
        sigset_t mask;
        sighandler_t on_child;
        struct rlimit files;
    } inherited;
};

/* Takes SIGINT, SIGTERM and SIGHUP from now on, and allows this process all the descriptors that it may have.
 */
MUST_CHECK bool watch_open(struct watch *watch, struct error *err);
void watch_close(struct watch *watch);

/* Makes the command's process, which inherits none of the above, and waits to be released. */
MUST_CHECK bool watch_hold_command(struct watch *watch, char *const *words, struct error *err);
/* Fails if it cannot be executed. Does nothing if there is no command. */
MUST_CHECK bool watch_release_command(struct watch *watch, struct error *err);
/* Waits for the command: one that is held never runs, and one that is running gets SIGTERM. */
void watch_end_command(struct watch *watch);

/* Sleeps until an observer of `session` (or NULL) has work, for `limit_ns` at most. Returns false once the
 * end has come. */
bool watch_wait(struct watch *watch, const struct scope *scope, const struct session *session,
                uint64_t limit_ns);
