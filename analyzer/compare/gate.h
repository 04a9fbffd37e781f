/* --fail-over: limits on how much worse the head may be. */
#pragma once

#include "analyzer/compare/comparison.h"

struct limit {
    char *metric; /* as metric_find takes it; NULL for each headline metric that has no limit of its own */
    double fraction;
};
typedef VEC(struct limit) limit_list;

/* Adds the limits of "5", "5%" or "time=5,size=1". */
MUST_CHECK bool limit_list_parse(limit_list *limits, const char *text, struct error *err);
void limit_list_free(limit_list *limits);

/* Marks each change whose whole interval is beyond its limit, and appends a sentence for it to `breaches`.
 * What is neither beyond nor within goes to `unjudged`. Fails, having done so, if a limit cannot be checked:
 * a gate must not pass for want of data. */
MUST_CHECK bool gate_apply(struct comparison *comparison, const limit_list *limits, string_list *breaches,
                           struct error *err);
