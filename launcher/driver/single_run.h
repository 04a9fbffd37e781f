/* Makes one run, and holds its recording in memory until the caller keeps it. */
#pragma once

#include "common/base/file.h"
#include "launcher/driver/capture.h"
#include "launcher/record/run.h"
#include "launcher/session/options.h"
#include "launcher/supervise/child.h"

enum single_run_output {
    OUTPUT_DISCARD,
    OUTPUT_KEEP_ERRORS, /* discard it, but for the end of standard error */
    OUTPUT_SHOW,
};

struct single_run_request {
    const struct run_options *options; /* its `output`, `force` and `output_fd` are not used */
    char *const *command;              /* ends with NULL */
    const char *directory;             /* or NULL */
    enum single_run_output output;     /* standard input is /dev/null, unless the options name a file */
    struct run_cache *cache;           /* with one, the run may be made in this process, which is quicker */
    bool keep_output;                  /* a copy of standard output, wherever that goes */
};

struct single_run {
    struct file_view recording;
    bool complete, timed_out;
    int status; /* as from wait */
    uint64_t wall_ns;
    char *last_error; /* the last line of standard error if that was kept, or NULL */
    bool own_error;   /* that line is assay's */
    struct capture output;
};

/* For a run that is not to be sampled, whatever the command line asked of the others. */
void single_run_options_drop_profile(struct run_options *options);

/* Runs any child with its output treated so, and sets only the run's status and error. */
MUST_CHECK bool single_run_start(struct child *child, enum single_run_output output, struct single_run *run,
                                 struct error *err);

/* Fails if nothing was recorded. After an interrupt the run is not to be trusted, whatever the result.
 * The caller releases `run` either way. */
MUST_CHECK bool single_run_make(const struct single_run_request *request, struct single_run *run,
                                struct error *err);
void single_run_free(struct single_run *run);

/* Complete, in time, and with status 0. */
bool single_run_succeeded(const struct single_run *run);

/* "timed out", or "exited with status 3: its last error". The caller frees it. */
char *single_run_describe_failure(const struct single_run *run);
