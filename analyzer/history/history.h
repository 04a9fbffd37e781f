/* The figures of each benchmark over many commits, and where they changed. */
#pragma once

#include "analyzer/history/commits.h"
#include "analyzer/history/digest.h"

struct history_run {
    const struct digest *digest;
    const struct digest_run *run;
};

/* The runs of one benchmark at one commit on one machine, with no long pause between them. Runs that have no
 * commit are a point if they were made together. */
struct history_point {
    const struct commit *commit; /* or NULL */
    size_t rank;                 /* of that; or if it has none, of the latest one that was measured earlier */
    uint64_t unix_ns;            /* of its first run, or UNMEASURED */
    size_t arrival;              /* of that among all runs, which orders points where nothing else does */
    uint64_t place;              /* the same for points of different benchmarks that measure the same thing */
    const char *path, *machine, *software;
    VEC(struct history_run) runs; /* those that its figures are of; none if all failed */
    size_t failed;
};

struct history_figure {
    const struct history_point *point;
    const char *scope;
    double median; /* of its runs */
};

/* One metric of one benchmark. */
struct history_track {
    const struct history_metric *metric;
    VEC(struct history_figure) figures; /* in order; a point that lacks the metric has none */
    size_t unconfirmed; /* how many last figures lie apart, but are too few to be a new level */
    double usual;       /* the level before those */
};

enum history_change_kind {
    CHANGE_STEP,
    CHANGE_DRIFT,
    CHANGE_MACHINE, /* the figures before and after are of different machines */
    CHANGE_SCOPE,   /* or cover different things */
};

struct history_change {
    enum history_change_kind kind;
    const struct history_benchmark *benchmark;
    const struct history_track *track;
    const struct history_figure *previous, *first; /* the last at the old level, and the first at the new */
    /* The step is after the one, and at the other or before it. Of a drift, its ends. */
    const struct history_figure *old_end, *new_end;
    double before, after;
};

struct history_benchmark {
    const char *name;
    VEC(struct history_point) points; /* in order */
    VEC(struct history_track) tracks;
    VEC(struct history_change) changes; /* in order */
};

/* Changes of one kind at one place. */
struct history_finding {
    VEC(const struct history_change *) changes; /* the largest first */
    const struct history_point *old_end, *new_end;
};

/* A zeroed one is empty. */
struct history {
    VEC(struct digest) digests;               /* the caller adds these, and the history frees them */
    VEC(struct history_benchmark) benchmarks; /* by name */
    VEC(struct history_finding) findings;     /* in order */
    bool by_commit;                           /* the repository gave the order; else time did */
    size_t places;
    string_list warnings;
    struct commit_table commits;
    struct string_pool texts;
};

struct history_options {
    const char *repository; /* a folder, or NULL for the working directory's if it has one */
    bool one_machine;       /* take all machines for one */
};

void history_free(struct history *history);

const struct history_benchmark *history_find(const struct history *history, const char *name);

/* Negative if `a` comes first. */
int history_point_order(const struct history_point *a, const struct history_point *b);

/* "step", "drift", "machine" or "scope". */
const char *history_change_name(enum history_change_kind kind);
bool history_change_is_worse(const struct history_change *change);
/* The commits after the old end, up to the new one; or 0 if that is not known. */
size_t history_finding_commits(const struct history_finding *finding);
