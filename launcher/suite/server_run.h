/* Records a server from outside, for as long as one run of its client takes. */
#pragma once

#include "launcher/driver/single_run.h"
#include "launcher/host/process_tree.h"

/* A zeroed one is not recording. */
struct server_run {
    pid_t recorder;
    int control_fd, recording_fd;
};

/* Recording has begun when it returns. It covers all below the keepers. Of the client's `options` it follows
 * the name, tags, meta, events and CPU profile. */
MUST_CHECK bool server_run_begin(struct server_run *server, const struct run_options *options,
                                 const pid_list *keepers, struct error *err);

/* Fills in only the recording of `run`, which stays empty if none was begun. */
MUST_CHECK bool server_run_end(struct server_run *server, struct single_run *run, struct error *err);
