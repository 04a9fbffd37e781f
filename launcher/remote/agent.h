/* The target's side: one function for each step of protocol.h. */
#pragma once

#include "common/base/file.h"
#include "launcher/remote/link.h"
#include "launcher/remote/protocol.h"

struct agent {
    struct link link;
    char *job_folder;
    struct buffer request_bytes;
    struct wire_decoder request_decoder;
};

/* The agent's own files in the job's folder. */
#define JOB_REQUEST "request" /* the `job` message; locked while the job runs */
#define JOB_STATUS "status"   /* as from wait, in decimal */
#define JOB_SIGNALS "signals" /* a pipe to the agent that runs the job */

/* The caller frees it. */
NEVER_NULL char *agent_path(const struct agent *agent, const char *name);

/* Waits until nothing else holds the job, and keeps it until this process ends. Returns its request. */
const wire_value *agent_hold_job(struct agent *agent, struct error *err);

MUST_CHECK bool agent_install(struct agent *agent, struct error *err);
MUST_CHECK bool agent_prepare(struct agent *agent, struct error *err);
MUST_CHECK bool agent_run(struct agent *agent, struct error *err);
MUST_CHECK bool agent_signal(struct agent *agent, struct error *err);
MUST_CHECK bool agent_status(struct agent *agent, struct error *err);
MUST_CHECK bool agent_collect(struct agent *agent, struct error *err);

/* Runs one step on the standard streams. Fails only if it could not tell the host what went wrong. */
MUST_CHECK bool agent_serve(const char *step, const char *job, struct error *err);
