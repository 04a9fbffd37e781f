/* Finds the commits at which a metric steps. It knows neither git nor programs: a measurer does. */
#pragma once

#include "launcher/bisect/trial.h"

/* Ids that the measurer owns. It gives equal ids as equal pointers. */
typedef VEC(const char *) commit_list;

struct measurer {
    void *context;
    /* Appends a chain of commits, each a parent of the next, from where `from` forks off up to `to`. */
    bool (*list_line)(void *context, const char *from, const char *to, commit_list *line, struct error *err);
    bool (*list_parents)(void *context, const char *commit, commit_list *parents, struct error *err);
    /* Adds from 1 to `rounds` rounds, or sets `broken` and says why in `err`. */
    bool (*measure)(void *context, struct trial *trial, size_t rounds, struct error *err);
    /* Progress, as a sentence about a commit. May be NULL. */
    void (*tell)(void *context, const char *commit, const char *text);
};

/* The chance that any decision of a whole search is wrong, however long it goes on. */
#define SEARCH_ERROR_RATE 0.01

struct step {
    const char *before, *commit;
    commit_list broken; /* those between the two, any of which may be the culprit instead */
    const char *merge;  /* that brought the commit in, or NULL */
    bool before_fork;   /* `before` is the good end and `commit` its ancestor: no commit up to the bad end */
    struct commit_change change;
    double share;  /* of the change between the ends */
    size_t rounds; /* that confirmed it */
};
typedef VEC(struct step) step_list;

/* The caller frees it, even after a failure. */
struct search_result {
    struct trial ends;
    const struct trial_metric *metric;   /* among those of `ends` */
    struct commit_change change;         /* between the ends; there was a search if that is DECISION_OVER */
    step_list steps;                     /* the oldest first */
    commit_list broken;                  /* all that were met */
    const struct trial_metric *stand_in; /* for that metric, if it was shown not to have changed; or NULL */
    bool repeats;                        /* one run tells the metric's value */
    /* Where the first descent ended, if it found no step: the change is spread over more than one commit, or
     * new runs did not confirm it. */
    const char *lost_after, *lost_by;
    bool spread;
};

struct search_request {
    const char *good, *bad;
    bool improvements;
};

MUST_CHECK bool search_steps(const struct search_request *request, const struct measurer *measurer,
                             struct search_result *result, struct error *err);
void search_result_free(struct search_result *result);

/* The step to blame first: the oldest that is at least a third of the largest. NULL if there is none. */
const struct step *search_leading_step(const struct search_result *result);
