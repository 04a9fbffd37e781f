/* The records that more than one source or kind of run writes. */
#pragma once

#include "common/wire/usage.h"
#include "common/wire/writer.h"
#include "launcher/session/options.h"

/* Packs nothing for an empty list. */
void pack_string_list(struct packer *p, const char *key, const string_list *list);

/* Writes `run`. The writer must be new. */
void records_open_run(struct wire_writer *writer, const struct run_options *options, char *const *command);

/* Writes `conditions`. `environment` is the command's, up to a NULL. */
void records_conditions(struct wire_writer *writer, const struct run_options *options,
                        char *const *environment);

/* Many embedded kernels keep no account of storage I/O, and getrusage then gives 0. This says so. */
void records_unkept_usage(struct wire_writer *writer);

/* Begins a record about a process, with its `t` and `pid`. */
struct packer *records_begin_process(struct wire_writer *writer, const char *type, uint64_t t, pid_t pid);

/* Writes `reaped`, for a child of this process. */
void records_reaped(struct wire_writer *writer, uint64_t t, pid_t pid, int status, const struct usage *usage);

/* Writes `unavailable`, for the run as a whole. */
void records_unavailable(struct wire_writer *writer, const char *key, const char *reason);

/* Writes `lost`, unless the count is 0. */
void records_lost(struct wire_writer *writer, const char *source, uint64_t count);
