/* Starts other programs, learning why if that fails, and turns Ctrl-C into a request to stop. */
#pragma once

#include "common/base/error.h"

#include <unistd.h>

/* From now on SIGINT, SIGTERM and SIGHUP are noted, and reach the running child once. */
void interrupt_catch(void);
/* The last such signal, or 0. */
int interrupt_signal(void);
/* Dies by that signal if there was one, so that a shell's loop ends too. */
void interrupt_pass_on(void);

/* Opens /dev/null, with these flags too, as each standard stream that is closed. A file that took such a
 * number would get this process's messages, and be replaced in every child. */
void fill_closed_streams(int flags);

/* For a stream: /dev/null. */
enum { STREAM_NULL = -1 };
#define OWN_STREAMS                                                                                          \
    {                                                                                                        \
        STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO                                                           \
    }

struct child {
    char *const *words;    /* ends with NULL; the first is looked up on PATH */
    const char *directory; /* or NULL */
    int streams[3];        /* the descriptors that become its standard input, output and error */
    int passed_fd;         /* one more that it inherits, or 0 */
    /* If not NULL, runs in the new process just before the exec. */
    void (*prepare)(const void *context);
    const void *context;

    bool reaps_others; /* child_run also waits for other children that end meanwhile */

    /* Set by child_hold. */
    pid_t pid;
    int gate_fd;
};

/* Makes the process, which executes nothing until it is released, and exits if `gate_fd` is closed. */
MUST_CHECK bool child_hold(struct child *child, struct error *err);
/* Fails if the program cannot be executed. The caller waits for the process either way. */
MUST_CHECK bool child_release(struct child *child, struct error *err);

/* Both steps. After a failure there is nothing to wait for. */
MUST_CHECK bool child_start(struct child *child, struct error *err);

/* Starts the child and waits for it. `*status` is as from wait. Fails only if it cannot be started. */
MUST_CHECK bool child_run(struct child *child, int *status, struct error *err);

/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)". The caller frees it. */
char *child_describe_status(int status);
