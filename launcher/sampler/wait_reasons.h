/* Says what a blocked thread waits for, from its system call, its descriptors and its innermost functions. */
#pragma once

#include "launcher/sampler/socket_names.h"
#include "launcher/sampler/wait_tasks.h"

enum { CALL_ARGUMENTS = 6, NO_CALL = -1 };

/* A line of /proc/PID/task/TID/syscall. */
struct blocked_call {
    long number; /* NO_CALL in a page fault, or when stopped */
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t sp, pc; /* 0 once the thread has ended */
};

/* False if the thread is running or ready. */
bool blocked_call_parse(const char *text, struct blocked_call *call);

struct wait_reason {
    enum wait_class class;
    pid_t awaited;          /* the thread or process, or 0 */
    char text[160];         /* "lock", "sync: /var/db/journal", "child: cc -c a.c" */
    bool is_one_of_several; /* that the thread polls */
};

/* What it keeps from one wait to the next. Zeroed but for `tasks`, it is ready for use. */
struct wait_reasons {
    const struct watched_tasks *tasks;
    struct int_map hint_by_address;
    struct int_map socket_by_key; /* an index, plus 1 */
    VEC(struct socket_name) sockets;
    uint64_t sockets_due_t;
};

/* All that was read of the thread. */
struct blocked_thread {
    const struct watched_thread *thread;
    const struct blocked_call *call;
    struct unwound native;
    const struct named_stack *named; /* or NULL */
    const char *const *innermost;    /* the names of its first two frames; either may be NULL */
};

struct wait_reason wait_reason_of(struct wait_reasons *reasons, const struct blocked_thread *blocked);

void wait_reasons_free(struct wait_reasons *reasons);
