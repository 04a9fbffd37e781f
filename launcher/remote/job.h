/* One assay command on a target, from the host's side: prepare it, run it, and collect what it recorded. */
#pragma once

#include "common/base/file.h"
#include "launcher/remote/remote.h"

/* Everything is borrowed. */
struct job_request {
    string_list arguments; /* of `assay` on the target */
    string_list events;    /* as given to -e, for the target to check */
    bool seal;
    VEC(struct job_upload {
        const char *local_path;
        const char *name;
    })
    uploads;
};

/* Nothing has run yet if this fails. Events that the target cannot count are warned of. */
MUST_CHECK bool job_prepare(const struct remote *remote, const struct job_request *request,
                            struct error *err);

enum job_streams { JOB_ERRORS_ONLY, JOB_WITHOUT_INPUT, JOB_ALL_STREAMS };

/* Runs the job on this process's standard streams, and passes signals on to it. Returns false if the
 * connection was lost, which leaves the job running. */
MUST_CHECK bool job_run(const struct remote *remote, enum job_streams streams, struct error *err);

/* Waits for the job's status, and takes none of its files. The job is removed, unless it succeeded and is to
 * `stay`. */
MUST_CHECK bool job_status(const struct remote *remote, bool stay, int *status, struct error *err);

/* Where what a job left goes. */
struct job_destination {
    /* Keeps the recording, once all of it has arrived. It is not called if there is none. */
    bool (*keep)(void *context, const struct file_view *recording, struct error *err);
    void *context;
    const char *log_path; /* or NULL */
    bool with_binaries;   /* those that sealing needs, if the job asked to be sealed */
};

struct job_result {
    int status; /* as from wait, or -1 if it is not known */
    bool recorded, seal;
    char *binaries; /* a temporary folder, or NULL */
};

/* Waits for the job to end. It is removed from the target only once its recording has been kept.
 * The caller frees the result, whatever happened. */
MUST_CHECK bool job_collect(const struct remote *remote, const struct job_destination *destination,
                            struct job_result *result, struct error *err);
void job_result_free(struct job_result *result);

/* Adds to the message where the job's recording is, and how to fetch it. */
void job_explain_fetch(const struct remote *remote, const char *output, bool force, struct error *err);
