/* Where a target's recording arrives, and is sealed. */
#pragma once

#include "launcher/driver/series_file.h"
#include "launcher/remote/job.h"

/* It must not move once it is open. A zeroed one may be closed. */
struct download {
    struct run_options options;
    struct series_file output;
    bool arrived;                          /* and is gone from the target */
    char *scratch_folder, *scratch_output; /* in place of -o, if that was not given */
};

/* Whether download_open would work. It leaves no file behind, as an interrupt may follow. */
MUST_CHECK bool download_check(const struct run_options *options, struct error *err);

/* Follows the `output`, `force`, `log` and `sysroot` of the options, whose strings it borrows. */
MUST_CHECK bool download_open(struct download *download, const struct run_options *options,
                              struct error *err);

/* Collects the remote's job, and seals the recording if the job asked for that. `*status` is set to the
 * job's, as from wait, as soon as that is known. */
MUST_CHECK bool download_receive(struct download *download, const struct remote *remote, int *status,
                                 struct error *err);

void download_close(struct download *download);
