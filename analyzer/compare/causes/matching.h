/* The functions of two builds, matched by their stable identity, with the size of each. */
#pragma once

#include "analyzer/compare/causes/sides.h"

struct function_side {
    const struct object *object; /* which of the benchmark's own objects has it, or NULL */
    double bytes;                /* of all its parts; NaN if it was neither listed nor sampled */
    uint32_t sampled_part; /* its hottest, among the functions of the last profiles added; or PROFILE_NONE */
    bool seen;             /* in a sample, inlined or not */
};

struct matched_function {
    const char *name, *short_name, *object;
    const char *old_name; /* the short one, if it was renamed; or NULL */
    const char *library; /* if it is in another's library of which the sides have different builds; or NULL */
    bool own;            /* the user's, or in one of the benchmark's own objects */
    bool is_rebuilt_runtime; /* the sides have different builds of its runtime, so that is being worked on */
    struct function_side of[SIDES];
    uint32_t current; /* its own index, or after a rename that of its new name */
};

struct matching {
    VEC(struct matched_function) functions; /* indexed as `identities` is */
    struct string_pool identities, texts;
    struct symbols *symbols;
    const struct run *runs[SIDES]; /* whose objects these are */
    bool same_code;      /* of the executables and their own libraries; scripts are not among those */
    char *sizes_missing; /* as in struct why */
};

struct matching matching_build(const struct pairing *pairing, struct symbols *symbols);
void matching_free(struct matching *matching);

/* Adds the profiles' functions, and sets `matches` to the index of each. The caller frees both arrays. */
void matching_add_sampled(struct matching *matching, const struct sides *sides, uint32_t *matches[SIDES]);

/* Makes two functions one, unless the head still has the old, or the base had the new. */
void matching_rename(struct matching *matching, uint32_t old, uint32_t new);

/* The identity itself, if no function has it. */
const char *matching_short_name(const struct matching *matching, const char *identity);

/* Whether both name the same build of a file. Either may be NULL. */
bool objects_identical(const struct object *a, const struct object *b);
