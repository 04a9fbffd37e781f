/* assay bench: repeated, interleaved runs of one or more commands. */
#include "common/base/clock.h"
#include "launcher/bench/command_list.h"
#include "launcher/bench/series.h"
#include "launcher/cli/commands.h"
#include "launcher/record/analyzer.h"
#include "launcher/remote/forward.h"

#include <math.h>
#include <stddef.h>
#include <unistd.h>

#define NOT_GIVEN UINT64_MAX

enum {
    USUAL_FEWEST_ROUNDS = 10,
    FEWEST_ROUNDS_IN_BUDGET = 3,
    USUAL_MOST_ROUNDS = 1000,
    MOST_ROUNDS = 1000000,
    USUAL_SECONDS_EACH = 5,
    USUAL_PRECISION_PERCENT = 1,
};

struct settings {
    struct run_options run;
    struct command_options listed;
    struct series_plan plan;
    uint64_t runs, min_runs, max_runs;
    double precision_percent, budget_seconds;
    bool advise; /* even with -o: a target writes the file that its host then prints */
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {'w', "warmup", OPTION_COUNT, AT(plan.warmups), "N", "Rounds that are not recorded; 1 by default"},
    {'r', "runs", OPTION_COUNT, AT(runs), "N", "Exactly this many runs of each command"},
    {0, "precision", OPTION_NUMBER, AT(precision_percent), "PERCENT",
     "Stop once each ratio of times is known to within this much"},
    {0, "time-budget", OPTION_NUMBER, AT(budget_seconds), "SECONDS",
     "Stop once the timed rounds have taken this long"},
    {'m', "min-runs", OPTION_COUNT, AT(min_runs), "N",
     "Do not stop sooner; 10 by default, 3 with --time-budget"},
    {'M', "max-runs", OPTION_COUNT, AT(max_runs), "N", "Do not go on longer"},
    {'n', "name", OPTION_LIST, AT(listed.names), "NAME", "Name the commands, in order"},
    {0, "shell", OPTION_OPTIONAL, AT(listed.shell), "SHELL",
     "Run the commands with /bin/sh, or this shell; its start-up is timed too"},
    {'s', "setup", OPTION_LIST, AT(listed.hooks[HOOK_SETUP]), "SCRIPT",
     "Run this before the first round. It and the next three go to /bin/sh and are not timed; give each "
     "once, or once for each command"},
    {'p', "prepare", OPTION_LIST, AT(listed.hooks[HOOK_PREPARE]), "SCRIPT", "Run this before each run"},
    {0, "conclude", OPTION_LIST, AT(listed.hooks[HOOK_CONCLUDE]), "SCRIPT", "Run this after each run"},
    {'c', "cleanup", OPTION_LIST, AT(listed.hooks[HOOK_CLEANUP]), "SCRIPT", "Run this after the last round"},
    {'L', "parameter-list", OPTION_LIST, AT(listed.lists), "NAME=A,B,...",
     "Try each value in place of {NAME} in the commands, names and scripts"},
    {'P', "parameter-scan", OPTION_LIST, AT(listed.ranges), "NAME=FROM..TO[:STEP]",
     "The same for a range of numbers; a STEP of x2 doubles"},
    {0, "profile-runs", OPTION_COUNT, AT(plan.profile_rounds), "N",
     "With --profile: how many more runs of each command are sampled; the timed ones never are"},
    {0, "seed", OPTION_COUNT, AT(plan.seed), "N", "Repeat the order of an earlier series"},
    {0, "show-output", OPTION_FLAG, AT(plan.show_output), NULL, "Do not discard the commands' output"},
    {0, "timeout", OPTION_NUMBER, AT(run.timeout_seconds), "SECONDS",
     "End each run at this limit, and fail it"},
    {0, "ignore-failure", OPTION_FLAG, AT(plan.any_status), NULL, "Count a run whatever its exit code"},
    {0, "advise", OPTION_FLAG, AT(advise)},
    {0},
};

static const struct command_spec spec = {
    .name = "assay bench",
    .operands = "'COMMAND'...",
    .about =
        "Record repeated runs of the commands. Each round runs them all once, in a random order, so that "
        "a machine's drift falls on all alike. By default there are at least 10 rounds, and more until "
        "the times are known to 1% or 5 seconds a command have passed.\n\n"
        "A command is split into words, with quotes and leading NAME=VALUE, but no shell runs it. "
        "Ctrl-C keeps the finished runs.",
    .examples = "assay bench 'gzip -k -f big.txt' 'zstd -f big.txt'\n"
                "assay bench --profile -o ab.assay ./old ./new && assay compare ab.assay\n"
                "assay bench --precision 0.5 --time-budget 600 -o gc.assay ./prog 'GOGC=400 ./prog'\n"
                "assay bench -r 5 -P jobs=1..16:x2 --prepare 'make clean' 'make -j{jobs}'",
    .options = options,
    .shared_options = run_option_specs,
    .shared_offset = AT(run),
};

static bool choose_rule(const struct settings *s, size_t commands, struct stopping_rule *rule,
                        struct error *err)
{
    bool aimed = !isnan(s->precision_percent), budgeted = !isnan(s->budget_seconds);
    bool has_min = s->min_runs != NOT_GIVEN, has_max = s->max_runs != NOT_GIVEN;
    if (s->precision_percent == 0 || s->budget_seconds == 0)
        return fail(err, "--precision and --time-budget need a number above 0");
    *rule = (struct stopping_rule){USUAL_FEWEST_ROUNDS, USUAL_MOST_ROUNDS, USUAL_PRECISION_PERCENT / 100.0,
                                   (double)commands * USUAL_SECONDS_EACH * NS_PER_SECOND};
    if (aimed || budgeted)
        *rule = (struct stopping_rule){budgeted ? FEWEST_ROUNDS_IN_BUDGET : USUAL_FEWEST_ROUNDS,
                                       budgeted ? MOST_ROUNDS : USUAL_MOST_ROUNDS,
                                       aimed ? s->precision_percent / 100 : 0,
                                       budgeted ? s->budget_seconds * NS_PER_SECOND : INFINITY};
    if (s->runs != NOT_GIVEN && (aimed || budgeted || has_min || has_max))
        return fail(err, "--runs fixes the number of runs; to bound it, use --min-runs and --max-runs");
    if (s->runs != NOT_GIVEN)
        *rule = (struct stopping_rule){s->runs, s->runs, 0, INFINITY};
    rule->fewest = has_min ? s->min_runs : rule->fewest;
    rule->most = has_max ? s->max_runs : rule->most;
    if (rule->fewest > rule->most && has_min && has_max)
        return fail(err, "--min-runs is above --max-runs");
    if (rule->fewest > rule->most)
        rule->fewest = rule->most = has_min ? rule->fewest : rule->most;
    return (rule->fewest > 0 && rule->most <= MOST_ROUNDS) ||
           fail(err, "the number of runs must be from 1 to %d", MOST_ROUNDS);
}

/* Returns false if some command has nothing to show for its runs. */
static bool report_failures(const bench_command_list *commands)
{
    bool all_measured = true;
    VEC_EACH (command, commands) {
        size_t runs = command->wall_ns.count;
        if (command->failures)
            warn_user("%s: %zu of %zu runs failed, and stay out of the statistics; the first %s",
                      command->name, command->failures, runs, command->first_failure);
        else if (command->first_failure)
            warn_user("%s: a run that was not timed %s", command->name, command->first_failure);
        all_measured = all_measured && command->failures < runs;
    }
    return all_measured;
}

static void report_ending(const struct settings *s, const bench_command_list *commands,
                          const struct series_file *output)
{
    if (interrupt_signal()) {
        warn_user("interrupted after %zu finished run%s%s%s", output->runs, output->runs == 1 ? "" : "s",
                  output->runs && s->run.output ? ", kept in " : "",
                  output->runs && s->run.output ? output->file.path : "");
        return;
    }
    double reached = isnan(s->precision_percent) ? NAN : stopping_precision(commands) * 100;
    if (reached > s->precision_percent)
        warn_user("stopped after %zu rounds at a precision of %.2g%%, short of %g%%",
                  commands->items[0].wall_ns.count, reached, s->precision_percent);
}

/* The shim and the kernel's events cost each program that a run executes about this much, at most. */
#define COST_OF_AN_EXEC_NS (400 * 1000.0)

/* With -o, a script is promised silence. */
static bool advises(const struct settings *s)
{
    return !s->run.lean && (s->advise || !s->run.output || isatty(STDERR_FILENO));
}

static void report_own_share(const bench_command_list *commands)
{
    const struct bench_command *worst = NULL;
    double worst_share = 0.01;
    VEC_EACH (command, commands) {
        if (command->failures == command->wall_ns.count)
            continue;
        double share = (double)command->cache.programs * COST_OF_AN_EXEC_NS /
                       summary_of(command->wall_ns.items, command->wall_ns.count).median;
        worst = share > worst_share ? command : worst;
        worst_share = fmax(share, worst_share);
    }
    if (worst)
        warn_user("over 1%% of the time of '%s' may be assay's own; --lean times it with no shim or counters",
                  worst->name);
}

static int record(const struct settings *s, bench_command_list *commands)
{
    struct error err;
    struct series_file output;
    interrupt_catch();
    bool done = series_file_open(&output, &s->run, &err) && series_run(&s->plan, commands, &output, &err);
    if (done)
        report_ending(s, commands, &output);
    else
        error_report(&err, STATUS_FAILED);
    bool all_measured = output.runs && report_failures(commands);
    if (output.runs && !s->run.output)
        analyzer_present(&output.file, commands->count > 1 && all_measured ? "compare" : "show");
    if (done && advises(s) && !interrupt_signal())
        report_own_share(commands);
    series_file_close(&output);
    return done && all_measured ? STATUS_DONE : STATUS_FAILED;
}

static int bench(struct settings *s, int argc, char **argv, const struct operands *typed)
{
    if (!typed->words.count)
        return options_wrong(&spec, "no command was given");
    struct error err;
    bench_command_list commands = {0};
    s->plan.options = &s->run;
    if (s->plan.profile_rounds && !run_options_need_sampler(&s->run))
        s->run.profile = "";
    bool valid = run_options_check(&s->run, &err) &&
                 bench_commands_expand(&s->listed, &typed->words, &commands, &err) &&
                 choose_rule(s, commands.count, &s->plan.rule, &err);
    struct forwarding forwarding = {argc,
                                    argv,
                                    typed,
                                    &s->run,
                                    .summary = commands.count > 1 ? "compare" : "show",
                                    .seal = true,
                                    .more_options = (char *[]){advises(s) ? "--advise" : NULL, NULL}};
    int status = !valid          ? options_wrong(&spec, "%s", err.message)
                 : s->run.target ? forward_to_target(&forwarding)
                                 : record(s, &commands);
    bench_command_list_free(&commands);
    return status;
}

int bench_main(int argc, char **argv)
{
    struct settings settings = {
        .plan = {.warmups = 1, .seed = (uint32_t)clock_read_ns(CLOCK_REALTIME)},
        .runs = NOT_GIVEN,
        .min_runs = NOT_GIVEN,
        .max_runs = NOT_GIVEN,
        .precision_percent = NAN,
        .budget_seconds = NAN,
    };
    struct operands commands;
    int status;
    if (options_read(&spec, argc, argv, &settings, &commands, &status))
        status = bench(&settings, argc, argv, &commands);
    options_free(&spec, &settings, &commands);
    return status;
}
