/* The things that can be blamed: functions as their authors see them, each with what is known of its edits.
 * A function's closures, template instances, inlined copies and JIT tiers are all one suspect. */
#pragma once

#include "analyzer/compare/causes/edits.h"
#include "analyzer/compare/causes/matching.h"
#include "analyzer/compare/causes/runtime_work.h"

struct suspect {
    const char *name;
    const char *file;                     /* or NULL */
    uint32_t line;                        /* or 0 */
    const struct function *sampled;       /* its hottest part, or NULL if no sample has it */
    const struct source_function *source; /* or NULL */
    enum edit edit;
    bool own;        /* the user's, or edited */
    bool is_library; /* it stands for all of a dependency whose build differs */
    bool is_module;  /* the top level of a script */
    bool has_own_name;
    enum runtime_work work;
    double grown_bytes; /* or NaN */
    /* An edited function that this one calls within `hidden_calls` steps, or PROFILE_NONE. Once a JIT has
     * inlined it, or it has left by a tail call, no stack shows it. */
    uint32_t hidden, hidden_calls;
};

struct suspects {
    VEC(struct suspect) all;
    uint32_t *of_frame[SIDES]; /* by a profile's frame */
    struct edits edits;
    bool any_edit; /* in any source or machine code that was compared */
    struct string_pool keys, texts;
};

/* It borrows both arguments. */
struct suspects suspects_find(const struct sides *sides, struct matching *matching);
void suspects_free(struct suspects *suspects);

/* Whether the edited function ran, as far as the samples and the names in sampled functions tell. */
bool suspect_is_in_use(const struct suspects *suspects, uint32_t index);
