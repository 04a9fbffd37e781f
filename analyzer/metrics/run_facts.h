/* What groupings and exports ask of a single run. */
#pragma once

#include "analyzer/recording/model.h"
#include "common/wire/meta.h"

/* A value of the run's `meta`, or NULL. */
const char *run_meta(const struct run *run, const char *key);

/* Whether it shared one CPU with the other runs of its round. */
bool run_is_duet(const struct run *run);
/* Of a suite's server, while a client drove it. */
bool run_is_of_server(const struct run *run);
#define DUET_SHARES_CPU "in a duet, the commands share one CPU"

/* Made with --lean, so its figures lack the cost of the shim, and it names no library or runtime. */
bool run_is_lean(const struct run *run);

/* Whether another tool measured it. */
bool run_is_imported(const struct run *run);

enum run_status {
    RUN_OK,
    RUN_FOR_PROFILE, /* successful, but made for its samples and not for its time */
    RUN_FAILED,
    RUN_INCOMPLETE,
};

enum run_status run_status_of(const struct run *run);
/* "ok", "profile", "failed" or "incomplete". */
const char *run_status_name(enum run_status status);

/* A new list of the run's parameters and tags, as "parameter.NAME" and "tag.NAME". Its keys go in `keys`. */
property_list run_labels(const struct run *run, struct string_pool *keys);
