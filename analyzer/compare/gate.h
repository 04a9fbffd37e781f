/* Holds a comparison to the limits of --fail-over. A gate never passes what it did not check. */
#pragma once

#include "analyzer/compare/comparison.h"

struct gate_rules {
    limit_list limits;
    bool allow_missing; /* a benchmark that only the base has */
    bool interim;       /* the series goes on, so a suspicion is enough to leave it undecided */
};

/* Fills in the comparison's `gate`, and marks its rows. It does nothing if there are no limits. */
void gate_apply(struct comparison *comparison, const struct gate_rules *rules);

/* "passed", "undecided" or "failed"; NULL if there was no gate. */
const char *gate_outcome_name(enum gate_outcome outcome);
