/* Decides when a series has had enough rounds, and foresees how many that will be. */
#pragma once

#include "common/stats/limits.h"
#include "launcher/bench/command.h"

#include <math.h>
#include <stdint.h>

/* What the user asked for. Start from STOPPING_NOT_GIVEN. */
struct stopping_options {
    uint64_t runs, min_runs, max_runs;
    double precision_percent, budget_seconds;
    limit_list limits; /* that the series will be judged by */
    bool duet;
};
#define RUNS_NOT_GIVEN UINT64_MAX
#define STOPPING_NOT_GIVEN                                                                                   \
    {                                                                                                        \
        RUNS_NOT_GIVEN, RUNS_NOT_GIVEN, RUNS_NOT_GIVEN, NAN, NAN                                             \
    }

/* A regression is decided once it is surely no more than `under`, or surely more than `over`. Both are
 * fractions; in a zeroed one there is nothing to decide. */
struct stopping_question {
    double under, over;
};

/* Rounds stop at `most`; or, from `fewest` on, when the precision or the budget is reached. While a question
 * is open they go on even so, until both kinds of patience have run out. */
struct stopping_rule {
    uint64_t fewest, most;
    double precision; /* half the 95% interval of every ratio to the first command, as a fraction; or 0 */
    double budget_ns; /* or INFINITY */
    bool by_cpu;      /* the precision is of CPU time */
    struct stopping_question wall, cpu;
    const limit_list *limits; /* borrowed, for those that name a harness's results; or NULL */
    double patience_ns;
    uint64_t patience_rounds;
};

/* The rule for rounds of that many commands. Fails if the options contradict each other. */
MUST_CHECK bool stopping_rule_choose(const struct stopping_options *options, size_t commands,
                                     struct stopping_rule *rule, struct error *err);

/* Whether it needs the commands' `cpu_ns`. */
bool stopping_follows_cpu(const struct stopping_rule *rule);

/* The widest such half interval so far: of its own time, for a lone command. NaN if it is not known yet. */
double stopping_precision(const struct stopping_rule *rule, const bench_command_list *commands);

/* A command for which a question is open, or NULL. It may be asked after every round. */
const struct bench_command *stopping_undecided(const struct stopping_rule *rule,
                                               const bench_command_list *commands);

/* The round at which patience runs out, judged after `rounds` of them that took `spent_ns`. */
uint64_t stopping_last_round(const struct stopping_rule *rule, uint64_t rounds, double spent_ns);

/* For a series that would otherwise stop after `rounds`: the round after which to ask again. It is `rounds`
 * if no question is open, or there is no patience left. */
uint64_t stopping_next_look(const struct stopping_rule *rule, const bench_command_list *commands,
                            uint64_t rounds, double spent_ns);

/* How many rounds there will be in all, judged after `rounds` of them that took `spent_ns` and reached
 * `precision`. It is `rounds` when the series should stop, unless a question is open. */
uint64_t stopping_total_rounds(const struct stopping_rule *rule, uint64_t rounds, double spent_ns,
                               double precision);
