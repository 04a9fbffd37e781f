/* The state of one run, and the services that its observers use. */
#pragma once

#include "common/base/selection.h"
#include "common/wire/channel.h"
#include "common/wire/preloading.h"
#include "common/wire/usage.h"
#include "common/wire/writer.h"
#include "launcher/host/process_tree.h"
#include "launcher/perf/events.h"
#include "launcher/session/observer.h"
#include "launcher/session/options.h"
#include "launcher/supervise/spawn.h"

#include <poll.h>

typedef VEC(int) fd_list;

/* What observers may use. */
struct session {
    const struct run_options *options;
    char *const *command;
    char *program;              /* the file that command[0] names */
    enum preloading preloading; /* of that file */
    event_list events;
    struct counter_set *counters; /* of the whole tree, or only a trial if some processes are selected */
    struct wire_writer writer;
    struct object_table *objects;
    struct channel_memory *shared; /* NULL if there is no shim */
    size_t shared_bytes;           /* the session unmaps it */
    pid_t child;                   /* 0 until it exists */
    const struct outcome *outcome; /* filled in before `finish` */
    bool has_kernel_tree;
    bool is_small;     /* an earlier run of the command executed few programs */
    uint64_t programs; /* executed so far, as far as the kernel or the shims have told */
    bool hold_child;   /* set it to be told of the child before it executes anything */
    /* An observer that was asked for may set these as it is prepared. */
    char *const *wrapper; /* a command line to execute in place of `command`; it starts with a path */
    bool refused;         /* the run is pointless without it, and `refusal` says why */
    struct error *refusal;

    /* The rest is the session's own. */
    string_list environment;
    VEC(struct pollfd) watched;
    fd_list held_fds;
    VEC(struct attached_observer {
        const struct observer *observer;
        void *state;
    })
    observers;
    struct selection selection;
    struct process_tree tree;
    struct process_table *processes;
    int log_fd;
};

/* Writes the run's first records to `fd`, which it borrows. Set `options`, `command` and `environment`
 * first, and `log_fd` if only to -1. Unless `conditions` is NULL, it stands in for that record, or gets a
 * copy if it is empty. */
void session_begin(struct session *session, int fd, struct buffer *conditions);

/* Gives the observer its turns from now on, unless `state` is NULL. */
void session_attach(struct session *session, const struct observer *observer, void *state);

/* Finishing stops them first. Either can be done again. */
void session_stop_observers(struct session *session);
void session_finish_observers(struct session *session);

/* Finishes the observers and writes `end`, from the outcome. A status of -1 means that there was no command.
 */
void session_end(struct session *session, uint64_t t);

/* Fails if any write so far has. `path` is for the message. */
MUST_CHECK bool session_flush(struct session *session, const char *path, struct error *err);

/* The command's environment. A NULL value removes the variable. */
const char *session_getenv(const struct session *session, const char *name);
void session_setenv(struct session *session, const char *name, const char *value);

/* Calls every observer's `loading`. */
void session_tell_loading(const struct session *session, pid_t pid, uint64_t t, uint64_t object,
                          const char *path);

/* Wakes the run loop, and so every observer's `poll`, whenever `fd` is readable. */
void session_watch(struct session *session, int fd);
void session_unwatch(struct session *session, int fd);
/* Whether it was readable when the loop last woke. */
bool session_is_ready(const struct session *session, int fd);

/* Whether a live process counts as the benchmark. */
bool session_selects(const struct session *session, pid_t pid);

/* Gives each observer its turn. */
void session_poll(struct session *session);

void session_free(struct session *session);

/* Records why `key` is missing from the run. */
PRINTF_LIKE(3) void session_unavailable(struct session *session, const char *key, const char *format, ...);

/* Writes a line to --log, if it was given. */
PRINTF_LIKE(2) void session_log(const struct session *session, const char *format, ...);

/* Takes over the descriptor of a mapped file, and passes it to `seal`. */
void session_hold_for_seal(struct session *session, int fd);

struct outcome {
    int failure; /* 0, or one of spawn.h's statuses above 124 */
    int status;  /* as from wait */
    bool timed_out;
    bool whole; /* the recording was written to its end */
    uint64_t wall_ns;
    struct usage usage;
    struct rusage rusage; /* of the command and the children it waited for, as GNU time has it */
};
