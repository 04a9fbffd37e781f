/* A trial: interleaved rounds of up to three commits, and what they say so far. */
#pragma once

#include "common/stats/sequential.h"

enum { TRIAL_COMMITS = 3 };

/* Where the user names no metric, the search chooses among several. */
enum metric_role {
    ROLE_MAIN,
    ROLE_STAND_IN, /* for the main one before it, with less noise: CPU time for wall time */
    ROLE_FALLBACK, /* if no main one changed: memory and size */
};

/* Its texts are the measurer's. */
struct trial_metric {
    const char *key, *label, *unit;
    enum metric_role role;
    double margin;     /* a smaller change, as a fraction, is not worth a search */
    double resolution; /* nor is one of this much, in the metric's unit */
    bool higher_is_better;
    bool counted;                      /* it may be the same in every run */
    number_list values[TRIAL_COMMITS]; /* of each round; NaN where the run failed */
};

struct trial {
    const char *commits[TRIAL_COMMITS];
    size_t count;
    const char *key; /* of the one metric to measure; NULL for those to choose from */
    size_t number;   /* among the search's trials, from 0 */

    /* Set by the measurer. */
    VEC(struct trial_metric) metrics;
    size_t batches, rounds;
    size_t usual_rounds, most_rounds; /* the first is exceeded only for a change that seems to be there */
    double spent_ns;
    const char *broken; /* one of the commits, if it does not build or run; or NULL */
};

void trial_free(struct trial *trial);

/* Changes are differences over the mean of both values. That is nearly the logarithm of their ratio, but
 * allows for a value of 0. They are above 0 where the metric got worse. */
struct change_rule {
    double floor;   /* DECISION_OVER needs the whole interval above this */
    double ceiling; /* and DECISION_UNDER below this */
    double confidence;
    bool repeats;  /* one run tells the value, so there is no need for room below the ceiling */
    bool inverted; /* improvements are sought, so it is they that are above 0 */
};

struct commit_change {
    enum decision decision;
    struct shift shift;
    double ratio, before, after; /* in the metric's own terms; the ratio is infinite from 0 */
};

/* From one of the trial's commits to another, by their places. */
struct commit_change trial_change(const struct trial_metric *metric, size_t from, size_t to,
                                  const struct change_rule *rule);

/* Whether a counted metric varies so little, over two rounds or more, that more would say nothing new. */
bool trial_repeats(const struct trial_metric *metric, size_t commits);
