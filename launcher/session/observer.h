/* An observer is one source of data. The run loop calls each of its functions that is not NULL. */
#pragma once

#include "common/wire/value.h"

#include <sys/types.h>

struct session;

struct observer {
    /* Before the clock starts and the command exists. It may change the session's environment, and
     * open perf events on this process, for the command to inherit. Returns its state, or NULL to sit
     * this run out; a source that is missing is noted with session_unavailable and is never an error. */
    void *(*prepare)(struct session *session);

    /* The command's process exists. It has not executed the command yet if `session->hold_child` was set. */
    void (*started)(void *state, pid_t pid);

    /* A descriptor given to session_watch is ready, or a tick (10 to 100 ms) has passed. */
    void (*poll)(void *state);

    /* A shim sent a record, which is untrusted. Returns true to keep it out of the recording. */
    bool (*message)(void *state, const char *type, const wire_value *body);

    /* A process has mapped a file by time `t`, or is about to execute it. It may be told more than once. */
    void (*loading)(void *state, pid_t pid, uint64_t t, uint64_t object, const char *path);

    /* wait reported a child or tracee. Returns true if that is the observer's own affair, now dealt with. */
    bool (*stopped)(void *state, pid_t pid, int status);

    /* A child ended at time `t`, and is still in /proc. Not told in a command's first moments, for speed. */
    void (*ended)(void *state, pid_t pid, uint64_t t);

    /* Measuring is over. Every observer is told, perhaps twice, before any finishes, which can take long. */
    void (*stop)(void *state);

    /* The command has ended and the shims' last records are in. Writes what is left, and frees the state. */
    void (*finish)(void *state);
};
