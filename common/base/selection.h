/* Decides which processes are the benchmark, by --only, --skip and their -command forms. */
#pragma once

#include "common/base/vec.h"

enum selection_rule { SELECT_ONLY, SELECT_SKIP, SELECT_ONLY_COMMAND, SELECT_SKIP_COMMAND, SELECTION_RULES };

/* The rules' keys in a run's `options`. */
extern const char *const selection_keys[SELECTION_RULES];

/* A zeroed one has no patterns, and selects everything. */
struct selection {
    VEC(struct selection_pattern {
        enum selection_rule rule;
        struct pattern *pattern;
    })
    patterns;
};

MUST_CHECK bool selection_add(struct selection *selection, enum selection_rule rule, const char *source,
                              struct error *err);
void selection_free(struct selection *selection);

/* True if each kind of "only" pattern that was given has a match, and no "skip" pattern does. A name pattern
 * sees the base names of `exe` and of argv[0], since `sh` may be dash; either may be unknown. */
bool selection_includes(const struct selection *selection, const char *exe, const string_list *argv);
