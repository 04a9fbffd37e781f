/* What the host and its agent agree on. The agent is `assay-drive agent STEP [JOB]`, run from a kit.
 *
 *     HOME/kits/HASH/    bin/ and libexec/, as in an installation
 *     HOME/jobs/JOB/     one command's request, inputs and recording, until the host has them
 *
 * Each step is one connection. The agent may answer anything with `error` {text}.
 *
 *     install    host: (`file` {name, executable} + data | `symlink` {name, target})..., `done` {hash}
 *                agent: `done`
 *     prepare    host: `job` {arguments, directory, events, seal}, (`file` {name} + data)..., `done`
 *                agent: `warning` {text}..., `done`
 *     run        no messages: the streams are the command's
 *     signal     host: `signal` {number, to_group}; agent: `done`
 *     status     host: `status` {stay}; agent: `result` {status, seal}, `done`
 *     collect    host: `collect` {binaries}
 *                agent: `result` {status, seal}, [`recording` + data], [`log` + data],
 *                       (`binary` {mtime_ns} + data)..., `done`
 *                host: `remove`, once all is safe; agent: `done`
 */
#pragma once

#include "common/base/error.h"

#define JOB_RECORDING "recording.assay"
#define JOB_LOG "log"

enum { JOB_ID_DIGITS = 12 };

bool job_id_is_valid(const char *id);

/* Creates the folders above `path`. */
MUST_CHECK bool make_parents(const char *path, struct error *err);

/* Removes a folder and what it holds, as far as it can, following no link. */
void remove_tree(const char *path);
