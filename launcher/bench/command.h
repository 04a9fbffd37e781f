/* One command of a series: what to run, what to run around it, and how its runs have gone. */
#pragma once

#include "common/stats/summary.h"
#include "launcher/bench/count_spread.h"
#include "launcher/bench/duet_fitness.h"
#include "launcher/bench/profile_kinds.h"
#include "launcher/bench/reported_rounds.h"
#include "launcher/bench/shell_words.h"
#include "launcher/driver/side.h"
#include "launcher/driver/single_run.h"

/* Shell commands that are not timed. */
enum hook {
    HOOK_SETUP,    /* before the first round */
    HOOK_PREPARE,  /* before each run */
    HOOK_CONCLUDE, /* after each run */
    HOOK_CLEANUP,  /* after the last round */
    HOOKS
};

/* It owns everything in it but its side. */
struct bench_command {
    char *name;
    struct command_line line;
    char *hooks[HOOKS];      /* or NULL */
    string_list meta;        /* KEY=VALUE */
    const struct side *side; /* where it runs, or NULL */
    char *shared_name;       /* that its runs have, if it is the base or the head of one command; or NULL */
    bool is_head;            /* of the command before it */

    struct run_cache cache;
    struct harness_watch watch;
    number_list wall_ns;          /* of each timed round; NaN where it failed */
    struct round_figures figures; /* only with --profile */
    number_list cpu_ns;           /* as `wall_ns`, if the stopping rule follows it */
    struct reported_rounds reported;
    struct duet_fitness fitness;
    struct count_spread counts; /* only with --simulate */
    size_t failures;
    char *first_failure; /* how that run ended, or NULL */
};
typedef VEC(struct bench_command) bench_command_list;

/* "setup", "prepare", "conclude" or "cleanup". */
const char *hook_name(enum hook hook);

/* Runs the hook, if the command has it. A status other than 0 is an error. */
MUST_CHECK bool bench_command_run_hook(const struct bench_command *command, enum hook hook, bool show_output,
                                       struct error *err);

/* A command with the same words and hooks, which has not run. */
struct bench_command bench_command_copy(const struct bench_command *command, const char *name);

/* Replaces each command with two: one for each side, which they borrow. */
void bench_commands_take_sides(bench_command_list *commands, const struct side sides[SIDES]);

void bench_command_list_free(bench_command_list *commands);
