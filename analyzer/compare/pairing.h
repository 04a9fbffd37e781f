/* One benchmark measured against another. */
#pragma once

#include "analyzer/compare/change.h"
#include "analyzer/compare/conditions.h"
#include "analyzer/compare/iteration.h"
#include "analyzer/compare/job_changes.h"
#include "analyzer/compare/why.h"

struct metric_change {
    const struct metric *metric;
    struct change change;
    const char *missing; /* why it was not compared, or NULL */
    enum value_state state;
    struct metric_scope scope; /* of both sides */
    size_t benchmarks;         /* for a mean: how many it is of */
    bool is_time;              /* see time_rows.h */
    bool exceeded, undecided;  /* set by gate_apply */
    bool is_gone;              /* a harness's benchmark that the head does not have */
    const char *set_aside;     /* why it has no verdict unless a limit names it, or NULL */
    enum verdict own_verdict;  /* the one that it then has */
};

/* One benchmark of the head against its base. */
struct pairing {
    const struct benchmark *base, *head;
    size_t rounds; /* in which both were timed back to back; 0 if they were not interleaved */
    VEC(struct metric_change) metrics; /* wall time first; empty if a side has no timed run */
    bool self_timed;                   /* see harness_rows.h */
    struct iteration iteration;        /* then: of the result that stands for the time */
    struct job_changes jobs;
    struct why why;
    condition_changes conditions;
    string_list warnings; /* sentences about this pairing alone */
};

void pairing_free(struct pairing *pairing);

/* The change of the metric with this key, or NULL if it was not compared. For a harness, the wall and CPU
 * time are those of an iteration. */
const struct change *pairing_change(const struct pairing *pairing, const char *key);

/* The one of them that stands for the pairing: the largest regression, or else the largest improvement, or
 * else one that is inconclusive. It may be `missing`. NULL if the pairing has no rows. */
const struct metric_change *pairing_time(const struct pairing *pairing);

/* The row whose verdict stands for the pairing: a regression, or else an improvement, or else the time.
 * NULL if it has none. */
const struct metric_change *pairing_leading_row(const struct pairing *pairing);
const struct change *pairing_leading_change(const struct pairing *pairing);

/* Whether a summary should show this row: it is a leading metric, it changed, or it was withheld. */
bool metric_change_notable(const struct metric_change *row);
