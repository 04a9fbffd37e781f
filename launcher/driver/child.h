/* Runs the driver's children one at a time, and turns Ctrl-C into a request to stop. */
#pragma once

#include "common/base/error.h"

/* From now on SIGINT, SIGTERM and SIGHUP are noted, and reach the running child once. */
void interrupt_catch(void);
/* The last such signal, or 0. */
int interrupt_signal(void);
/* Dies by that signal if there was one, so that a shell's loop ends too. */
void interrupt_pass_on(void);

/* For a stream: /dev/null. */
enum { STREAM_NULL = -1 };

struct child {
    char *const *words;    /* ends with NULL; the first is looked up on PATH */
    const char *directory; /* or NULL */
    int streams[3];        /* the descriptors that become its standard input, output and error */
    int passed_fd;         /* one more that it inherits, or 0 */
};

/* Starts the child and waits for it. `*status` is as from wait. Fails only if it cannot be started. */
MUST_CHECK bool child_run(const struct child *child, int *status, struct error *err);

/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)". The caller frees it. */
char *child_describe_status(int status);
