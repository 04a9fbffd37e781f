/* Lays every sample on one suspect, so that the suspects' differences add up to that of the whole. */
#pragma once

#include "analyzer/compare/causes/suspects.h"

/* The ways in which the samples that were laid on a suspect are grouped. */
enum grouping {
    GROUP_ALL,
    GROUP_BY_DEEPEST, /* by the deepest own function on the stack: `other` */
    GROUP_BY_CALLEE,  /* by what the suspect called: `other` */
    GROUP_BY_WORK,    /* `other` is an enum runtime_work */
    GROUPINGS
};

struct group {
    enum grouping grouping;
    uint32_t suspect, other;
};

struct blame {
    struct sides *sides;
    struct suspects suspects;
    /* The first RUNTIME_THREADS of both are those threads', and have no suspect. */
    VEC(struct group) groups;
    struct amount *amounts;
    struct presence_in_samples {
        struct tally of[SIDES];
        uint32_t
            importer; /* of a module that only one side runs: the own code that loads it, or PROFILE_NONE */
    } * presence;     /* by suspect */
    struct string_pool group_keys;
};

/* For CPU time, it also refines `sides->total[HEAD]` and its error. It borrows both arguments. */
struct blame blame_find(struct sides *sides, struct matching *matching);
void blame_free(struct blame *blame);

/* Whether one side has next to none of a suspect that the other clearly has. */
bool blame_is_one_sided(const struct blame *blame, uint32_t suspect);

static inline struct difference blame_difference(const struct blame *blame, const struct group *group)
{
    return sides_difference(blame->sides, &blame->amounts[group - blame->groups.items]);
}

/* Whether nothing was edited, and nearly all of the user's sampled code is known to be the same. Where none
 * of it was sampled, the answer is `presumed`. */
bool blame_shows_same_code(const struct blame *blame, bool presumed);
