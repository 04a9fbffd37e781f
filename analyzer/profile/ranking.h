/* A profile's samples in rows, hottest first: by function, line, object, thread, process or region,
 * or by the callers or callees of some functions. */
#pragma once

#include "analyzer/profile/call_tree.h"

struct ranking_row {
    const char *name;
    struct tally self, total;
    /* What the row is of. Each is NULL, 0 or UNMEASURED where it does not apply. */
    const struct function *function;
    const char *object, *file;
    uint32_t line, pid, tid;
    uint64_t size_bytes;
    bool is_line; /* `line` is the row's own, not that of its function's definition */
};

struct ranking {
    VEC(struct ranking_row) rows;
    bool by_total; /* not by self */
};

/* With no samples yet. */
struct ranking_row function_row(const struct function *function);

/* With `innermost`, an inlined function has its own samples, and not the function that holds it. */
struct ranking rank_functions(const struct profile *profile, bool innermost);
struct ranking rank_lines(const struct profile *profile);
struct ranking rank_objects(const struct profile *profile);
struct ranking rank_threads(const struct profile *profile);
struct ranking rank_processes(const struct profile *profile);
struct ranking rank_regions(const struct profile *profile);

/* Appends the functions that a user means by `name`, hottest first: those of exactly that name, or else
 * those of that short name, or else those whose name contains it. */
MUST_CHECK bool find_functions(const struct profile *profile, const char *name, function_list *found,
                               struct error *err);

/* Appends the functions that have at least `min_share` of their own, hottest first. What a runtime does
 * for a script's function counts as that function's own. */
void find_hot_functions(const struct profile *profile, double min_share, function_list *found);

/* A row's `total` is what passed through the call, and its `self` the part that ended in the callee. */
struct ranking rank_callers(const struct profile *profile, const function_list *functions);
struct ranking rank_callees(const struct profile *profile, const function_list *functions);

void ranking_free(struct ranking *ranking);
