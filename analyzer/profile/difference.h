/* How the weight of each function differs between two profiles of one kind and unit. */
#pragma once

#include "analyzer/profile/profile.h"

/* Weights are those of one run, first in the base and then in the head. */
struct weight_change {
    const struct function *function; /* the head's, if it has it */
    double self[2], total[2];
    double noise; /* sampling alone seldom changes `self` by more */
};

struct profile_difference {
    struct profile *profiles[2];
    double weight[2];
    VEC(struct weight_change) functions; /* the largest change in `self` first */
};

/* Takes over both profiles, whatever the result, and aligns them. The caller frees the difference. */
MUST_CHECK bool profile_difference_of(struct profile_difference *difference, struct profile *base,
                                      struct profile *head, struct error *err);
void profile_difference_free(struct profile_difference *difference);
