/* Opens the file that a run is recorded in. */
#pragma once

#include "common/base/output.h"
#include "launcher/session/options.h"

struct run_output {
    int fd;
    char *path;         /* by which a child program can read it */
    bool borrowed;      /* it is the caller's descriptor, and stays open */
    bool created;       /* it is a new file, to be removed if the command never runs */
    char *earlier_path; /* where the file that --force replaces waits until recording has begun, or NULL */
};

/* By -o FILE, -o DIR/, --force and --output-fd; with none of them, a file in memory. */
MUST_CHECK bool run_output_open(struct run_output *output, const struct run_options *options,
                                const char *name, struct error *err);
/* NFS may report a full disk or quota only when a descriptor is closed. This asks it now. */
MUST_CHECK bool run_output_confirm(const struct run_output *output, struct error *err);
/* Removes the file that was replaced. Until then, closing without `keep` puts it back. */
void run_output_drop_earlier(struct run_output *output);
void run_output_close(struct run_output *output, bool keep);

/* For the stand-ins, which have no --force: fails if `path` is the program that `command` names, or what
 * `rules` protect. Either may be NULL. */
MUST_CHECK bool command_output_check(const char *path, char *const *command, struct output_rules rules,
                                     struct error *err);
