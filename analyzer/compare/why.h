/* The reasons for a change: the functions whose time or size moved, and what they leave unexplained. */
#pragma once

#include "common/base/pattern.h"
#include "common/base/vec.h"

#include <stdint.h>

/* One line of two listings side by side. A side with no instruction here has NULL text; where both are NULL,
 * lines that are cold and alike are left out. */
struct instruction_pair {
    char *base, *head;
    double base_ns, head_ns; /* a run's time on the instruction; NaN without profiles */
    bool differs;
};

enum presence { PRESENT_IN_BOTH, PRESENT_ADDED, PRESENT_REMOVED };

/* Times are self time in a typical run, and NaN without a profile of both sides. */
struct function_change {
    char *name, *short_name, *object;
    char *old_name; /* if it was renamed, or NULL */
    char *caller;   /* the benchmark's own function below which most of the change in time fell, or NULL */
    bool own;       /* in the benchmark's code, not the system's */
    uint32_t match; /* of use only while it is being explained */
    enum presence presence;
    double base_ns, head_ns, delta_ns;
    double noise_ns;               /* chance alone could cause a delta of this size */
    bool time_changed;             /* the delta is beyond the noise */
    double base_count, head_count; /* its own instructions under --simulate, if they changed; or both 0 */
    double base_bytes, head_bytes, delta_bytes; /* 0 where it is absent; NaN if not known */
    string_list pulled_in_by; /* if added or removed: the references that lead to it, from a function of both
                                 builds */
    char *short_caller;       /* `caller` and `pulled_in_by` by their short names */
    string_list short_pulled_in_by;
    VEC(struct instruction_pair) instructions; /* for the leading functions, if their code is at hand */
};

/* Whether any pair of its `instructions` differs. */
bool function_code_differs(const struct function_change *function);

/* qsort comparisons: the largest change first. */
int function_change_time_order(const void *left, const void *right);
int function_change_size_order(const void *left, const void *right);

/* One term of the change in wall time. */
struct time_part {
    const char *key, *label; /* "functions", "the functions listed" */
    double delta_ns;
};

/* A finding, in a sentence. */
struct cause {
    const char *kind; /* "function", "import", "gc"...: docs/json.md lists them */
    char *subject;    /* the function, module, metric or condition that it is about */
    char *text;
    /* How much it accounts for; NaN if that is not known, or is counted in another cause. */
    double delta_ns, delta_bytes;
    char *file;    /* or NULL */
    uint32_t line; /* or 0 */
    char *diff;    /* of its function, in unified form, if the sides are two revisions; or NULL */
    char *through; /* the callee in which most of the change fell, or NULL */
};

struct why {
    VEC(struct cause) causes; /* the likeliest first */
    /* The metric whose change the causes' `delta_ns` are parts of, or NULL; and what they leave of it. */
    const char *explained_metric;
    double unexplained_ns;
    /* Those whose time or size changed: by their change in time, and then in size, the largest first. */
    VEC(struct function_change) functions;
    VEC(struct time_part) parts; /* they add up to the change in wall time; the last is the unexplained */
    char *times_missing, *sizes_missing; /* why functions have no times, or no sizes; or NULL */
    char *memory_missing;                /* why a change in peak memory has no cause; or NULL */
};

/* Functions whose name or path matches count as the user's own, or as not; either may be NULL. */
struct owner_overrides {
    struct pattern *own, *not_own;
};

/* A zeroed one gives the defaults. */
struct why_options {
    struct owner_overrides owners;
    const char *kind, *event; /* of the one stream to search; or NULL for those that the metrics call for */
};

void cause_free(struct cause *cause);
void why_free(struct why *why);
