/* Makes one run, and holds its recording in memory until the caller keeps it. */
#pragma once

#include "launcher/driver/harness_watch.h"
#include "launcher/driver/run_request.h"
#include "launcher/supervise/child.h"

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

/* "timed out", or "exited with status 3: its last error". The caller frees it. */
char *single_run_describe_failure(const struct single_run *run);
