/* Makes one run by starting `assay run`, and holds its recording in memory until the caller keeps it. */
#pragma once

#include "common/base/file.h"
#include "launcher/driver/child.h"
#include "launcher/session/options.h"

enum trial_output {
    OUTPUT_DISCARD,
    OUTPUT_KEEP_ERRORS, /* discard it, but for the end of standard error */
    OUTPUT_SHOW,
};

struct trial_request {
    const struct run_options *options; /* its `output`, `force` and `output_fd` are not used */
    char *const *command;              /* ends with NULL */
    const char *directory;             /* or NULL */
    enum trial_output output;          /* standard input is /dev/null, unless the options name a file */
};

struct trial {
    struct file_view recording;
    bool complete, timed_out;
    int status; /* as from wait */
    uint64_t wall_ns;
    char *last_error; /* the last line of standard error if that was kept, or NULL */
    bool own_error;   /* that line is assay's */
};

/* For a run that is not to be sampled, whatever the command line asked of the others. */
void trial_options_drop_profile(struct run_options *options);

/* Runs any child with its output treated so, and sets only the trial's status and error. */
MUST_CHECK bool trial_start(struct child *child, enum trial_output output, struct trial *trial,
                            struct error *err);

/* Fails if nothing was recorded. After an interrupt the run is not to be trusted, whatever the result.
 * The caller releases `trial` either way. */
MUST_CHECK bool trial_run(const struct trial_request *request, struct trial *trial, struct error *err);
void trial_free(struct trial *trial);

/* Complete, in time, and with status 0. */
bool trial_succeeded(const struct trial *trial);

/* "timed out", or "exited with status 3: its last error". The caller frees it. */
char *trial_describe_failure(const struct trial *trial);
