/* Chooses the suspects whose change is beyond the noise, and a real part of the whole. */
#pragma once

#include "analyzer/compare/causes/blame.h"

enum culprit_kind {
    CULPRIT_SUSPECT,
    CULPRIT_LONE_EDIT, /* the only edit that ran, while the change shows in other code */
    CULPRIT_IMPORT,    /* a line that only one side has, while the samples show just the loader's work */
    CULPRIT_COLLECTOR, /* its threads */
    CULPRIT_COMPILER,  /* likewise */
    CULPRIT_CLASS_LOADING,
    CULPRIT_UNSAMPLED,
};

/* Amounts are in the stream's unit. */
struct culprit {
    enum culprit_kind kind;
    uint32_t suspect; /* the one whose samples these are, or PROFILE_NONE */
    uint32_t subject; /* the one to name: that, or a new function below it */
    double delta;
    double collecting; /* the part of `delta` that is garbage collection */
    bool is_faint;     /* it stands out only as far as one edit must */
    bool is_echo;      /* a lone edit's `delta` includes this one's */
};
typedef VEC(struct culprit) culprit_list;

/* What the metrics say of the change as a whole. */
struct evidence {
    bool certain;   /* the verdict is `better` or `worse` */
    bool unjudged;  /* there are too few runs for a verdict, or no metric of this stream */
    bool only_code; /* no setting differs */
};

/* The largest first. `*whole` is the change that they are parts of. */
culprit_list culprits_find(const struct blame *blame, struct evidence evidence, double *whole);

/* The suspect's group of this kind with the largest change in the direction of `sign`, but for `except`; or
 * NULL. */
const struct group *culprits_largest_group(const struct blame *blame, uint32_t suspect,
                                           enum grouping grouping, double sign, const struct group *except);
