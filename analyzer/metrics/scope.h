/* What a figure covers. Figures of unlike scope are neither compared nor added. */
#pragma once

#include "analyzer/recording/model.h"

enum metric_coverage {
    COVERS_SELECTED, /* the processes that --only and --skip left in */
    COVERS_COMMAND,  /* the whole command, whatever was selected */
};

/* No text is NULL, and each is empty if there is nothing to remark. */
struct metric_scope {
    const char *text;   /* all of it, for people: "user space only, selected by --only ^cc1$" */
    const char *method; /* the part that is not about --only and --skip */
    uint64_t left_out;  /* a hash of the names of the programs that those left out */
};

#define SCOPE_WHOLE ((struct metric_scope){"", ""})

/* Two selections are alike if their rules are, or if they left out the same programs: `--only old` and
 * `--only new` under one harness. */
bool scopes_alike(struct metric_scope a, struct metric_scope b);

/* Adds which processes the run's figures cover. A figure that is `added_up` from the processes on record
 * lacks those that `strip` removed. */
void scope_add_processes(struct metric_scope *scope, const struct run *run, bool added_up,
                         struct string_pool *texts);

/* Appends a remark to those in `text`, if it is not empty. */
void scope_remark(struct buffer *text, const char *remark);
