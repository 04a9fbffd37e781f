/* What is asked of a single run, and what comes of it. */
#pragma once

#include "common/base/file.h"
#include "launcher/driver/capture.h"
#include "launcher/record/run.h"
#include "launcher/session/options.h"

struct harness_watch;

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
    struct harness_watch *watch;       /* with one, the results that the command prints are recorded */
};

struct single_run {
    struct file_view recording;
    bool complete, timed_out;
    int status; /* as from wait */
    uint64_t wall_ns;
    char *last_error; /* the last line of standard error if that was kept, or NULL */
    bool own_error;   /* that line is assay's */
    struct capture output;
    bool was_slowed; /* by the search for a harness in its output: make it again, and it will not be */
};

/* Complete, in time, and with status 0. */
static inline bool single_run_succeeded(const struct single_run *run)
{
    return run->complete && !run->timed_out && run->status == 0;
}
