/* A series: rounds in which every command runs once, in a random order, so that whatever the
 * machine does meanwhile falls on all of them alike. */
#pragma once

#include "launcher/bench/judge.h"
#include "launcher/bench/stopping_rule.h"
#include "launcher/driver/series_file.h"

struct series_plan {
    const struct run_options *options; /* with `profile`, sampled rounds follow the timed ones */
    uint64_t warmups, seed;
    struct stopping_rule rule;
    const struct judge *judge; /* may ask for more rounds than the rule, within its patience; or NULL */
    uint64_t profile_rounds;   /* 0 for as many as give enough samples */
    bool show_output, any_status;
    bool duet;                  /* the timed runs of a round share one CPU; see duet.h */
    uint64_t most_count_rounds; /* with --simulate: how far past the rule's rounds wandering counts may go */
    bool sequential; /* each command goes from its setup to its cleanup, by `rule`, before the next begins */
};

/* Adds each finished run but the warm-ups to the output, seals that, and notes the outcomes in the
 * commands. It stops early at an interrupt, which is no error. A run that fails is none either, but a
 * command that cannot start is. */
MUST_CHECK bool series_run(const struct series_plan *plan, bench_command_list *commands,
                           struct series_file *output, struct error *err);
