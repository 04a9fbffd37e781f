/* Records one command, from opening the output to its end. */
#pragma once

#include "launcher/session/session.h"

/* Records `command`, seals and summarises it as the options say, and returns with signals still blocked.
 * `extra` is one more observer, or NULL. A process can do this once. */
struct outcome session_run(const struct run_options *options, char *const *command,
                           const struct observer *extra);

/* What one run of a command leaves for its next. A zeroed one is empty. */
struct run_cache {
    /* Reading these two takes as long as a short command does, so runs that are close together share them. */
    struct buffer conditions;
    uint64_t launchers_peak_bytes;
    uint64_t read_t; /* set it to 0 if the machine may have changed */

    uint64_t peak_bytes, programs; /* what the last run took, and how many it executed */
};

/* One run of several that this process makes. */
struct repeated_run {
    const struct run_options *options; /* with `output_fd`, which stays open, and no profile */
    char *const *command;
    int streams[3]; /* the command's standard input, output and error */
    struct run_cache *cache;
    struct buffer *recording; /* gets the run in place of `output_fd`, if it is short */
};

/* Leaves the process as it was, but for what the command left running: those are now its children, and it
 * must have none at the next call. A failure is in `err`, and is not printed. */
struct outcome session_run_again(const struct repeated_run *request, struct error *err);

/* Ends this process as the command ended: with its code, or by its signal. */
_Noreturn void outcome_exit(const struct outcome *outcome);
