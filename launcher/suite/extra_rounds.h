/* Rounds past a benchmark's planned ones, for as long as they may decide a limit of --fail-over. */
#pragma once

#include "launcher/bench/judge.h"
#include "launcher/bench/stopping_rule.h"

/* One for each benchmark. A zeroed one has seen no run. */
struct extra_rounds {
    struct buffer runs; /* a copy of its recordings, so that the judge need not read the whole suite's */
    double spent_ns;
    uint64_t next_look; /* the round after which to ask the judge again */
};

/* Whether one more should follow these `rounds`. */
bool extra_rounds_go_on(struct extra_rounds *extra, const struct judge *judge,
                        const struct stopping_rule *rule, uint64_t rounds);
void extra_rounds_free(struct extra_rounds *extra);
