/* Has the analyzer work on a recording that this process has written. It prints its own errors. */
#pragma once

#include "launcher/record/output.h"
#include "launcher/session/session.h"

/* Runs it with these arguments, which end with NULL, and its output on standard error. It inherits `fd`,
 * and `held_fds` unless that is NULL. Returns whether it succeeded. */
bool analyzer_run(char *const *arguments, int fd, const fd_list *held_fds);
/* The same, for its exit status. */
int analyzer_status(char *const *arguments, int fd, const fd_list *held_fds);

/* Prints what `assay COMMAND` says of the recording. */
void analyzer_present(const struct run_output *recording, const char *command);

/* A zeroed one has only the recorded paths to go by. */
struct seal_sources {
    const fd_list *held_fds;
    const char *sysroot, *binaries;
    bool quiet; /* about programs that are gone */
};

/* Embeds the code's sizes and names, by putting a new file at the path. Does nothing, which is no failure,
 * to a pipe or a device, or on a remote target: that has no analyzer, and the host seals what arrives. */
MUST_CHECK bool analyzer_seal(const struct run_output *recording, const struct seal_sources *sources,
                              struct error *err);
