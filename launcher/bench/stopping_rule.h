/* Decides when a series has had enough rounds, and foresees how many that will be. */
#pragma once

#include "launcher/bench/command.h"

#include <math.h>
#include <stdint.h>

/* What the user asked for. Start from STOPPING_NOT_GIVEN. */
struct stopping_options {
    uint64_t runs, min_runs, max_runs;
    double precision_percent, budget_seconds;
};
#define RUNS_NOT_GIVEN UINT64_MAX
#define STOPPING_NOT_GIVEN                                                                                   \
    {                                                                                                        \
        RUNS_NOT_GIVEN, RUNS_NOT_GIVEN, RUNS_NOT_GIVEN, NAN, NAN                                             \
    }

/* Rounds stop at `most`; or, from `fewest` on, when either of the other two is reached. */
struct stopping_rule {
    uint64_t fewest, most;
    double precision; /* half the 95% interval of every ratio to the first command, as a fraction; or 0 */
    double budget_ns; /* or INFINITY */
};

/* The rule for rounds of that many commands. Fails if the options contradict each other. */
MUST_CHECK bool stopping_rule_choose(const struct stopping_options *options, size_t commands,
                                     struct stopping_rule *rule, struct error *err);

/* The widest such half interval so far: of its own time, for a lone command. NaN if it is not known yet. */
double stopping_precision(const bench_command_list *commands);

/* How many rounds there will be in all, judged after `rounds` of them that took `spent_ns` and reached
 * `precision`. It is `rounds` when the series should stop. */
uint64_t stopping_total_rounds(const struct stopping_rule *rule, uint64_t rounds, double spent_ns,
                               double precision);
