/* The records that open and close a run, for every program that records one. */
#pragma once

#include "common/wire/usage.h"
#include "common/wire/writer.h"
#include "launcher/session/options.h"

/* Writes `run` and `conditions`. The writer must be new. `environment` is the command's, up to a NULL. */
void records_open_run(struct wire_writer *writer, const struct run_options *options, char *const *command,
                      char *const *environment);

/* Writes `end`. `status` is as from wait, or -1 if there is no command of which to have one. */
void records_close_run(struct wire_writer *writer, uint64_t t, int status, bool timed_out,
                       const struct usage *usage);

/* Writes `unavailable`, for the run as a whole. */
void records_unavailable(struct wire_writer *writer, const char *key, const char *reason);

/* Writes `lost`, unless the count is 0. */
void records_lost(struct wire_writer *writer, const char *source, uint64_t count);
