/* Decides when a series has had enough rounds, and foresees how many that will be. */
#pragma once

#include "launcher/bench/command.h"

#include <stdint.h>

/* Rounds stop at `most`; or, from `fewest` on, when either of the other two is reached. */
struct stopping_rule {
    uint64_t fewest, most;
    double precision; /* half the 95% interval of every ratio to the first command, as a fraction; or 0 */
    double budget_ns; /* or INFINITY */
};

/* The widest such half interval so far: of its own time, for a lone command. NaN if it is not known yet. */
double stopping_precision(const bench_command_list *commands);

/* How many rounds there will be in all, judged after `rounds` of them that took `spent_ns` and reached
 * `precision`. It is `rounds` when the series should stop. */
uint64_t stopping_total_rounds(const struct stopping_rule *rule, uint64_t rounds, double spent_ns,
                               double precision);
