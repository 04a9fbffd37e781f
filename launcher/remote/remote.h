/* The host's side of a target: reaching it, and putting a kit there. protocol.h describes the exchanges. */
#pragma once

#include "launcher/remote/link.h"
#include "launcher/remote/protocol.h"

struct remote {
    struct target target;
    char *home;                  /* assay's folder on the target */
    char *kit;                   /* the kit's prefix there */
    char job[JOB_ID_DIGITS + 1]; /* a fresh one, unless the caller names another */
};

/* Finds the target's architecture, and installs its kit unless that is there. From here on this process
 * ignores SIGPIPE. The caller frees `remote`, whatever the result. */
MUST_CHECK bool remote_connect(struct remote *remote, const char *url, struct error *err);
void remote_free(struct remote *remote);

/* Both return text for the caller to free: a file of the job, and the line that starts the agent. */
NEVER_NULL char *remote_job_path(const struct remote *remote, const char *name);
NEVER_NULL char *remote_agent_line(const struct remote *remote, const char *step);

/* Starts a step of the agent. Close the link whatever the result. */
MUST_CHECK bool remote_open_step(const struct remote *remote, const char *step, struct link *link,
                                 struct error *err);

/* Sends a local file's contents. */
MUST_CHECK bool remote_send_path(struct link *link, const char *path, struct error *err);
