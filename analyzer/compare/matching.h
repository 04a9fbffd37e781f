/* The functions of two builds, matched by their stable identity, with the size and time of each. */
#pragma once

#include "analyzer/compare/pairing.h"
#include "analyzer/profile/profile.h"

enum side { BASE, HEAD, SIDES };

enum time_kind {
    TIME_SELF,
    TIME_CHARGED, /* of the benchmark's own functions: with the system's libraries and kernel that they call
                   */
    TIME_KINDS
};

/* In a typical timed run. */
struct sampled_time {
    double ns, variance;
};

struct function_side {
    const struct object *object; /* which of the benchmark's own objects has it, or NULL */
    double bytes;                /* of all its parts; NaN if it was neither listed nor sampled */
    uint32_t sampled_part;       /* its hottest, among the profile's functions, or PROFILE_NONE */
    struct sampled_time time[TIME_KINDS];
};

struct matched_function {
    const char *name, *object;
    bool own;
    struct function_side of[SIDES];
    uint32_t caller; /* as in struct function_change: an index, or PROFILE_NONE */
};

/* It borrows names from the symbol store. */
struct matching {
    VEC(struct matched_function) functions; /* indexed as `identities` is */
    struct string_pool identities;
    struct profile *profiles[SIDES]; /* both or neither */
    double cpu_ns[SIDES];
    double cpu_error; /* the relative standard error of one against the other */
    double unsampled_ns[SIDES];
    bool same_code;
    char *times_missing, *sizes_missing; /* as in struct why */
};

/* The pairing must have its metrics. */
struct matching matching_build(const struct pairing *pairing, struct symbols *symbols);
void matching_free(struct matching *matching);

/* The function of that identity, added with this name if it is new. Adding moves the others. */
uint32_t matching_intern(struct matching *matching, const char *identity, const char *name,
                         const char *object);

/* Adds the profiles and times; matching_build calls it. */
void matching_add_times(struct matching *matching, const struct pairing *pairing, struct symbols *symbols);

struct time_change {
    double delta_ns, noise_ns; /* NaN without profiles */
    bool significant;
};

struct time_change matching_time_change(const struct matching *matching,
                                        const struct matched_function *function, enum time_kind kind);

/* Whether both name the same build of a file. Either may be NULL. */
bool objects_identical(const struct object *a, const struct object *b);
