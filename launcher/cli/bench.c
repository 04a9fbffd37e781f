/* assay bench: repeated, interleaved runs of one or more commands. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "launcher/bench/command_list.h"
#include "launcher/bench/duet.h"
#include "launcher/bench/habits.h"
#include "launcher/bench/series.h"
#include "launcher/bench/setups.h"
#include "launcher/cli/commands.h"
#include "launcher/record/analyzer.h"
#include "launcher/remote/forward.h"
#include "launcher/revisions/range.h"

#include <libgen.h>
#include <math.h>
#include <stddef.h>
#include <unistd.h>

struct settings {
    struct run_options run;
    struct command_options listed;
    struct series_plan plan;
    struct stopping_options stopping;
    struct judge judge;
    struct range_options git;
    struct side sides[SIDES];
    bool host_judges; /* a target has no analyzer */
    bool advise;      /* even with -o: a target writes the file that its host then prints */
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {'w', "warmup", OPTION_COUNT, AT(plan.warmups), "N", "Rounds that are not recorded; 1 by default"},
    {'r', "runs", OPTION_COUNT, AT(stopping.runs), "N", "Exactly this many runs of each command"},
    {0, "precision", OPTION_NUMBER, AT(stopping.precision_percent), "PERCENT",
     "Stop once each ratio of times is known to within this much"},
    {0, "time-budget", OPTION_NUMBER, AT(stopping.budget_seconds), "SECONDS",
     "Stop once the timed rounds have taken this long"},
    {0, "fail-over", OPTION_LIST, AT(judge.fail_over), "[METRIC=]PERCENT",
     "Stop once each guarded metric is clearly over this limit or under it, and end as 'assay compare' does "
     "with it"},
    {0, "strict", OPTION_FLAG, AT(judge.strict), NULL,
     "With --fail-over: exit with 4 if the runs did not decide"},
    {0, "allow-missing", OPTION_FLAG, AT(judge.allow_missing), NULL,
     "With --fail-over: pass a harness that lacks some of the base's benchmarks"},
    {0, "duet", OPTION_FLAG, AT(plan.duet), NULL,
     "Run the commands of a round at the same time on one CPU, and judge CPU time: it sees 1 or 2% on a "
     "noisy machine"},
    RANGE_OPTIONS(AT(git)),
    {'m', "min-runs", OPTION_COUNT, AT(stopping.min_runs), "N",
     "Do not stop sooner; 10 by default, 3 with --time-budget"},
    {'M', "max-runs", OPTION_COUNT, AT(stopping.max_runs), "N", "Do not go on longer"},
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
    {0, "sequential", OPTION_FLAG, AT(plan.sequential), NULL,
     "Finish each command, from its setup to its cleanup, before the next begins"},
    {0, "seed", OPTION_COUNT, AT(plan.seed), "N", "Repeat the order of an earlier series"},
    {0, "show-output", OPTION_FLAG, AT(plan.show_output), NULL, "Do not discard the commands' output"},
    HARNESS_OPTION_SPECS(AT(run)),
    {0, "timeout", OPTION_NUMBER, AT(run.timeout_seconds), "SECONDS",
     "End each run at this limit, and fail it"},
    {0, "ignore-failure", OPTION_FLAG, AT(plan.any_status), NULL, "Count a run whatever its exit code"},
    {0, "advise", OPTION_FLAG, AT(advise)},
    {0, "host-judges", OPTION_FLAG, AT(host_judges)},
    {0},
};

static const struct command_spec spec = {
    .name = "assay bench",
    .operands = "'COMMAND'...",
    .about =
        "Record repeated runs of the commands. Each round runs them all once, in a random order, so that "
        "a machine's drift falls on all alike. By default there are at least 10 rounds, and more until "
        "the times are known to 1% or 5 seconds a command have passed. While a regression of 10% is neither "
        "shown nor ruled out, that becomes 30 seconds or 30 rounds.\n\n"
        "A command is split into words, with quotes and leading NAME=VALUE, but no shell runs it. "
        "Ctrl-C keeps the finished runs.",
    .examples = "assay bench 'gzip -k -f big.txt' 'zstd -f big.txt'\n"
                "assay bench --profile -o ab.assay ./old ./new && assay compare ab.assay\n"
                "assay bench --git main..HEAD --build make --profile './app --self-test'\n"
                "assay bench --duet --fail-over time=2 --strict -o ab.assay base/app head/app\n"
                "assay bench --precision 0.5 --time-budget 600 -o gc.assay ./prog 'GOGC=400 ./prog'\n"
                "assay bench -r 5 -P jobs=1..16:x2 --prepare 'make clean' 'make -j{jobs}'",
    .options = options,
    .shared_options = run_option_specs,
    .shared_offset = AT(run),
};

static bool check_gate(struct settings *s, size_t commands, struct error *err)
{
    VEC_EACH (text, &s->judge.fail_over)
        if (!limit_list_parse(&s->stopping.limits, *text, err))
            return false;
    if (s->judge.strict && !s->judge.fail_over.count)
        return fail(err, "--strict needs a limit: give --fail-over too");
    if (s->judge.fail_over.count && commands < 2)
        return fail(err, "--fail-over needs two commands: the base, and then the head");
    if (s->judge.fail_over.count && s->run.target && (!s->run.output || text_ends_with(s->run.output, "/")))
        return fail(err, "with --target, --fail-over needs -o FILE");
    return true;
}

/* The sides are filled in once they are built. */
static bool take_sides(const struct settings *s, bench_command_list *commands, struct error *err)
{
    if (s->git.range)
        bench_commands_take_sides(commands, s->sides);
    return range_options_check(&s->git, &s->run, err);
}

static bool choose_order(struct settings *s, const bench_command_list *commands, struct error *err)
{
    bool needs_turns = !s->plan.sequential && setups_alone_differ(commands);
    if (s->plan.duet && s->run.simulate)
        return fail(err, "--duet judges CPU time and --simulate counts instructions; give one");
    if (s->plan.duet && (commands->count < 2 || commands->count > DUET_MOST_RUNS))
        return fail(err, "--duet needs from 2 to %d commands", DUET_MOST_RUNS);
    if (s->plan.duet && (s->plan.sequential || needs_turns))
        return fail(err, "--duet runs the commands at the same time, so %s",
                    needs_turns ? "more than their --setup must differ" : "it cannot be --sequential");
    if (needs_turns && !s->run.target)
        warn_user(
            "only their --setup tells the commands apart, so they run one after the other; as --prepare, "
            "it would let them be interleaved");
    s->plan.sequential |= needs_turns;
    s->stopping.duet = s->plan.duet;
    if (s->judge.fail_over.count && !s->host_judges && !s->plan.sequential)
        s->plan.judge = &s->judge;
    return true;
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
    double reached =
        isnan(s->stopping.precision_percent) ? NAN : stopping_precision(&s->plan.rule, commands) * 100;
    if (reached > s->stopping.precision_percent)
        warn_user("stopped after %zu rounds at a precision of %.2g%%, short of %g%%",
                  commands->items[0].wall_ns.count, reached, s->stopping.precision_percent);
    /* A comparison that is printed says the same. */
    if (!s->run.output || s->judge.fail_over.count)
        return;
    VEC_EACH (command, commands)
        if (command->fitness.shape != WORK_SERIAL)
            warn_user("'%s' %s", command->name, work_shape_objection(command->fitness.shape));
    const struct bench_command *open =
        s->plan.sequential ? NULL : stopping_undecided(&s->plan.rule, commands);
    if (open && s->stopping.max_runs == RUNS_NOT_GIVEN && isatty(STDERR_FILENO))
        warn_user("after %zu rounds, '%s' may still be 10%% slower; --time-budget allows more, and %s has "
                  "less noise",
                  open->wall_ns.count, open->name, s->plan.duet ? "--simulate" : "--duet");
}

/* The shim and the kernel's events cost each program that a run executes about this much, at most. */
#define COST_OF_AN_EXEC_NS (400 * 1000.0)

/* With -o, a script is promised silence. */
static bool advises(const struct settings *s)
{
    return !s->run.lean && !s->run.simulate && (s->advise || !s->run.output || isatty(STDERR_FILENO));
}

static void report_own_share(const bench_command_list *commands)
{
    const struct bench_command *worst = NULL;
    double worst_share = 0.01;
    VEC_EACH (command, commands) {
        if (command->failures == command->wall_ns.count || command->watch.state == WATCH_HARNESS)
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

static void advise_on_files(const struct built_range *range, const bench_command_list *commands)
{
    struct buffer words = {0};
    VEC_EACH (command, commands)
        VEC_EACH (word, &command->line.words)
            buffer_printf(&words, "%s ", *word ?: "");
    built_range_advise(range, buffer_text(&words));
    buffer_free(&words);
}

/* A path in a new private folder, for the caller to release by remove_scratch; or NULL. */
static char *make_scratch(void)
{
    struct error ignored;
    char *folder = file_private_folder(&ignored), *path = folder ? xformat("%s/runs.assay", folder) : NULL;
    free(folder);
    return path;
}

static void remove_scratch(char *path)
{
    if (!path)
        return;
    unlink(path);
    rmdir(dirname(path));
    free(path);
}

static int record(struct settings *s, bench_command_list *commands)
{
    struct error err;
    struct series_file output = {.file.fd = -1, .replaced_fd = -1};
    struct built_range range;
    interrupt_catch();
    bool done = built_range_open(&range, &s->git, &s->run, s->sides, &err);
    VEC_EACH (command, commands)
        done = done && built_range_check_reach(&range, &command->line.words, &err);
    /* Only a file can be sealed, which is what tells the edited functions. */
    struct run_options filing = s->run;
    filing.output = filing.output ?: range.builder.own_recording;
    char *scratch = !filing.output && run_options_need_sampler(&s->run) ? make_scratch() : NULL;
    filing.output = filing.output ?: scratch;
    done = done && series_file_open(&output, &filing, &err) && series_run(&s->plan, commands, &output, &err);
    if (done)
        report_ending(s, commands, &output);
    else
        error_report(&err, STATUS_FAILED);
    bool all_measured = output.runs && report_failures(commands);
    int status = done && all_measured ? STATUS_DONE : STATUS_FAILED;
    if (status != STATUS_DONE && s->git.range && !interrupt_signal())
        advise_on_files(&range, commands);
    if (status == STATUS_DONE && s->judge.fail_over.count && !s->host_judges && !interrupt_signal())
        status = judge_conclude(&s->judge, output.file.path, output.file.fd);
    else if (output.runs && !s->run.output)
        analyzer_present(&output.file, commands->count > 1 && all_measured ? "compare" : "show");
    if (done && advises(s) && !interrupt_signal())
        report_own_share(commands);
    series_file_close(&output);
    remove_scratch(scratch);
    built_range_close(&range);
    return status;
}

/* Time tells nothing under --simulate, so the rule gets the fewest rounds, and the counts ask for more. */
static void leave_rounds_to_counts(struct settings *s)
{
    enum { USUAL_MOST_ROUNDS = 20 };
    struct stopping_options given = s->stopping;
    s->plan.most_count_rounds = given.max_runs == RUNS_NOT_GIVEN ? USUAL_MOST_ROUNDS : given.max_runs;
    s->stopping = (struct stopping_options)STOPPING_NOT_GIVEN;
    s->stopping.runs = given.min_runs == RUNS_NOT_GIVEN ? 1 : given.min_runs;
}

static int bench(struct settings *s, int argc, char **argv, const struct operands *typed)
{
    if (!typed->words.count)
        return options_wrong(&spec, "no command was given");
    struct error err;
    bench_command_list commands = {0};
    s->plan.options = &s->run;
    if (s->run.simulate && s->stopping.runs == RUNS_NOT_GIVEN)
        leave_rounds_to_counts(s);
    if (s->plan.profile_rounds && !run_options_need_sampler(&s->run))
        s->run.profile = "";
    bool valid =
        run_options_check(&s->run, &err) && harness_options_check(&s->run, &err) &&
        bench_commands_expand(&s->listed, &typed->words, &commands, &err) && take_sides(s, &commands, &err) &&
        check_gate(s, commands.count, &err) && choose_order(s, &commands, &err) &&
        stopping_rule_choose(&s->stopping, s->plan.sequential ? 1 : commands.count, &s->plan.rule, &err);
    struct forwarding forwarding = {argc,
                                    argv,
                                    typed,
                                    &s->run,
                                    .summary = commands.count > 1 ? "compare" : "show",
                                    .seal = true,
                                    .more_options = (char *[]){s->judge.fail_over.count ? "--host-judges"
                                                               : advises(s)             ? "--advise"
                                                                                        : NULL,
                                                               NULL}};
    int status = !valid          ? options_wrong(&spec, "%s", err.message)
                 : s->run.target ? forward_to_target(&forwarding)
                                 : record(s, &commands);
    if (status == STATUS_DONE && s->run.target && s->judge.fail_over.count)
        status = judge_conclude(&s->judge, s->run.output, 0);
    limit_list_free(&s->stopping.limits);
    bench_command_list_free(&commands);
    return status;
}

int bench_main(int argc, char **argv)
{
    struct settings settings = {
        .plan = {.warmups = 1, .seed = (uint32_t)clock_read_ns(CLOCK_REALTIME)},
        .stopping = STOPPING_NOT_GIVEN,
        .git.build = BUILD_OPTIONS_USUAL,
    };
    struct operands commands;
    int status;
    string_list words = habits_translate(argc, argv);
    argc = (int)words.count;
    argv = words.items;
    if (options_read(&spec, argc, argv, &settings, &commands, &status))
        status = bench(&settings, argc, argv, &commands);
    options_free(&spec, &settings, &commands);
    string_list_free(&words);
    return status;
}
