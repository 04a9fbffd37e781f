/* Builds commits, and runs the command in them. */
#pragma once

#include "launcher/bench/series.h"
#include "launcher/bisect/trial.h"
#include "launcher/revisions/build.h"

#include <jansson.h>

/* The caller fills in the first part, zeroes the rest, and closes it. */
struct commit_runner {
    struct builder *builder;
    const struct bench_command *command;
    struct series_plan plan; /* but for its numbers of rounds */

    struct open_commit {
        const char *id; /* NULL in a free place */
        struct build build;
        struct harness_watch watch;
    } open[TRIAL_COMMITS];
};

/* Runs the trial's commits in turn. Returns an object with the "metrics" of metrics.h and "spent_ns", or with
 * a "broken" commit and its "reason"; or NULL. At an interrupt it has the rounds that were finished. */
json_t *commit_runner_measure(struct commit_runner *runner, const struct trial *trial, size_t rounds,
                              struct error *err);

/* Records two commits as `bench --git` would, in `output` or else a file that goes with the builder. Appends
 * what `compare` says of them to `json`, or if that is NULL prints it. */
MUST_CHECK bool commit_runner_explain(struct commit_runner *runner, const char *const commits[SIDES],
                                      size_t rounds, bool profile, struct buffer *json, struct error *err);

void commit_runner_close(struct commit_runner *runner);

/* A new reference. Bytes that are not UTF-8 are spelled out, and NULL is null. */
json_t *json_of_text(const char *text);
