/* assay suite: records the benchmarks of a suite file, or one shard of them. */
#include "common/base/output.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "common/wire/writer.h"
#include "launcher/cli/commands.h"
#include "launcher/remote/forward.h"
#include "launcher/revisions/range.h"
#include "launcher/suite/journal.h"
#include "launcher/suite/runner.h"
#include "launcher/supervise/child.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOT_GIVEN UINT64_MAX

/* With fewer, a comparison can seldom decide. */
enum { USUAL_ROUNDS_OF_SIDES = 10, SIMULATED_ROUNDS_OF_SIDES = 2 };

struct settings {
    struct run_options run;
    struct suite_choice choice;
    struct runner_style style;
    struct side sides[SIDES];
    struct range_options git;
    const char *shard;
    uint64_t runs;
    struct judge judge;
    double budget_seconds;
    bool resume, list;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {0, "base", OPTION_TEXT, AT(sides[SIDE_BASE].directory), "DIR",
     "Run each benchmark in DIR and in the head by turns, for 'assay compare FILE'; 10 times by default"},
    {0, "head", OPTION_TEXT, AT(sides[SIDE_HEAD].directory), "DIR",
     "With --base: the other folder, if not this one"},
    RANGE_OPTIONS(AT(git)),
    {0, "fail-over", OPTION_LIST, AT(judge.fail_over), "[METRIC=]PERCENT",
     "With two sides: go on with each benchmark until this limit is decided, and end as 'assay compare' "
     "does"},
    {0, "strict", OPTION_FLAG, AT(judge.strict), NULL,
     "With --fail-over: exit with 4 if the runs did not decide"},
    {0, "duet", OPTION_FLAG, AT(style.duet), NULL,
     "Run both sides at the same time on one CPU, and judge CPU time"},
    {0, "time-budget", OPTION_NUMBER, AT(budget_seconds), "SECONDS",
     "With --fail-over: how long a benchmark may go on; by default 60, or 30 rounds if they take longer"},
    {0, "shard", OPTION_TEXT, AT(shard), "I/N",
     "Run part I of N, counting from 0; 'slurm' takes both from a Slurm job array"},
    {0, "resume", OPTION_FLAG, AT(resume), NULL, "Keep the runs that the output has, and make the rest"},
    {0, "filter", OPTION_LIST, AT(choice.names), "RE", "Only benchmarks whose name matches"},
    {0, "exclude", OPTION_LIST, AT(choice.excluded_names), "RE", "Not those whose name matches"},
    {0, "filter-tag", OPTION_LIST, AT(choice.tags), "KEY[=VALUE]", "Only benchmarks with this tag"},
    {0, "exclude-tag", OPTION_LIST, AT(choice.excluded_tags), "KEY[=VALUE]", "Not those with this tag"},
    {'r', "runs", OPTION_COUNT, AT(runs), "N", "This many runs of each, whatever the file says"},
    {0, "interleave", OPTION_FLAG, AT(style.interleave), NULL,
     "Take one run of each benchmark in turn, so that drift falls on all alike"},
    {0, "list", OPTION_FLAG, AT(list), NULL, "Print the names that would be run, and stop"},
    {0, "show-output", OPTION_FLAG, AT(style.show_output), NULL, "Do not discard the commands' output"},
    {'v', "verbose", OPTION_FLAG, AT(style.verbose), NULL, "Print a line for each run, in place of the bar"},
    HARNESS_OPTION_SPECS(AT(run)),
    /* These hide the help of `run`, which is not true of a suite. */
    {0, "timeout", OPTION_NUMBER, AT(run.timeout_seconds), "SECONDS",
     "End each run at this limit, and fail it"},
    {0, "name", OPTION_TEXT, AT(run.name), "NAME"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay suite",
    .operands = "-o FILE SUITE.json",
    .about =
        "Record each benchmark of a suite file. One that fails does not stop the rest, but makes the "
        "exit status 1. The file has this form:\n\n"
        "{\"benchmarks\": [{\"name\": \"bdd.22\", \"command\": [\"./bdd.exe\", \"22\"], \"runs\": 5}]}\n\n"
        "A benchmark may also have warmup, directory, env, input, timeout, tags, stdout, harness, metrics "
        "and higher_is_better. It, or the whole file, "
        "may have the commands setup, server, ready and teardown. A server is started once, and recorded "
        "during "
        "each run; {port} stands for a free port.",
    .examples = "assay suite -o nightly.assay suite.json\n"
                "assay suite --base ../old --fail-over time=5 -o ab.assay suite.json\n"
                "assay suite --git main..HEAD --build make -o ab.assay suite.json\n"
                "assay suite --filter '^bdd' --exclude-tag slow --resume -o bdd.assay suite.json\n"
                "assay suite --shard 2/8 -o shard-2.assay suite.json",
    .options = options,
    .shared_options = run_option_specs,
    .shared_offset = AT(run),
};

static bool check_sides(struct settings *s, struct error *err)
{
    if (s->git.range) {
        s->choice.sides = s->sides;
        return (!s->sides[SIDE_BASE].directory && !s->sides[SIDE_HEAD].directory) ||
               fail(err, "--git makes both folders, so it cannot go with --base or --head");
    }
    if (!s->sides[SIDE_BASE].directory)
        return !s->sides[SIDE_HEAD].directory || fail(err, "--head needs --base");
    for (size_t side = 0; side < SIDES && !s->run.target; side++) {
        const char *directory = s->sides[side].directory;
        struct stat info;
        if (directory && (stat(directory, &info) != 0 || !S_ISDIR(info.st_mode)))
            return fail(err, "--base and --head name folders, and %s is none", directory);
    }
    s->choice.sides = s->sides;
    return true;
}

static bool check_duet(struct settings *s, struct error *err)
{
    if (!s->style.duet)
        return true;
    if (s->run.simulate)
        return fail(err, "--duet judges CPU time and --simulate counts instructions; give one");
    if (!s->sides[SIDE_HEAD].directory)
        s->sides[SIDE_HEAD].directory = ".";
    return s->choice.sides || fail(err, "--duet needs two sides: give --base or --git");
}

static bool check_gate(struct settings *s, struct error *err)
{
    if (!s->judge.fail_over.count)
        return (!s->judge.strict && s->budget_seconds == 0) ||
               fail(err, "--strict and --time-budget need a limit: give --fail-over too");
    if (!s->choice.sides)
        return fail(err, "--fail-over needs two sides: give --base or --git");
    if (s->run.target)
        return fail(err, "with --target, give --fail-over to 'assay compare' afterwards");
    struct stopping_options stopping = STOPPING_NOT_GIVEN;
    stopping.budget_seconds = s->budget_seconds > 0 ? s->budget_seconds : NAN;
    stopping.runs = s->runs;
    bool valid = true;
    VEC_EACH (text, &s->judge.fail_over)
        valid = valid && limit_list_parse(&stopping.limits, *text, err);
    if (s->runs != NOT_GIVEN && s->budget_seconds > 0)
        valid = fail(err, "--runs fixes the number of runs, so it cannot go with --time-budget");
    valid = valid && stopping_rule_choose(&stopping, SIDES, &s->style.rule, err);
    s->style.judge = s->runs == NOT_GIVEN ? &s->judge : NULL;
    limit_list_free(&stopping.limits);
    return valid;
}

static bool check_settings(struct settings *s, const struct operands *operands, struct error *err)
{
    if (operands->words.count != 1)
        return fail(err, "suite needs one suite file");
    if (!s->run.output && !s->list)
        return fail(err, "suite needs -o FILE");
    const char *path = operands->words.items[0];
    if (output_would_replace(s->run.output, path) || output_would_replace(s->run.log, path))
        return fail(err, "%s is the suite file; write to another file", path);
    if (s->run.name)
        return fail(err, "the suite file names the benchmarks; --filter chooses among them");
    VEC_EACH (tag, &s->run.tags)
        if (!strchr(*tag, '='))
            return fail(err, "--tag KEY=VALUE labels the runs; to choose benchmarks, use --filter-tag %s",
                        *tag);
    if (s->resume && s->run.force)
        return fail(err, "--resume keeps the output and --force replaces it; give one");
    if (s->resume && s->run.output && text_ends_with(s->run.output, "/"))
        return fail(err, "--resume needs -o to name a file, not a folder");
    if (s->runs != NOT_GIVEN && (s->runs == 0 || s->runs > SUITE_MAX_RUNS))
        return fail(err, "the number of runs must be from 1 to %d", SUITE_MAX_RUNS);
    s->run.name = "suite"; /* for a fresh file in -o DIR/ */
    s->choice.runs = s->runs == NOT_GIVEN ? 0 : s->runs;
    if (!range_options_check(&s->git, &s->run, err) || !check_sides(s, err) || !check_duet(s, err) ||
        !check_gate(s, err))
        return false;
    s->choice.usual_runs = !s->choice.sides  ? 1
                           : s->run.simulate ? SIMULATED_ROUNDS_OF_SIDES
                                             : USUAL_ROUNDS_OF_SIDES;
    return run_options_check(&s->run, err) && harness_options_check(&s->run, err);
}

static int list_names(const struct plan *plan)
{
    VEC_EACH (planned, &plan->benchmarks) {
        for (const char *c = planned->definition->name; *c; c++)
            putchar((unsigned char)*c < ' ' ? '?' : *c);
        putchar('\n');
    }
    return fflush(stdout) == 0 ? STATUS_DONE : STATUS_FAILED;
}

static bool resumes(const struct settings *s)
{
    return s->resume && access(s->run.output, F_OK) == 0;
}

static void warn_of_changes(const char *path, const struct string_pool *changed)
{
    struct buffer names = {0};
    VEC_EACH (name, &changed->strings)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", name->text);
    if (names.size)
        warn_user("the runs in %s were made with other settings, so the rest may not compare with them: %s",
                  path, buffer_text(&names));
    buffer_free(&names);
}

static bool open_output(const struct settings *s, struct plan *plan, struct series_file *output,
                        struct error *err)
{
    if (!resumes(s))
        return series_file_open(output, &s->run, err);
    struct journal journal = {0};
    bool ok = series_file_reopen(output, &s->run, err) && journal_read(&journal, plan, s->run.output, err);
    if (ok && plan->done < plan->runs)
        warn_of_changes(s->run.output, &journal.changed);
    string_pool_free(&journal.changed);
    if (!ok)
        return false;
    output->runs = plan->done;
    return ftruncate(output->file.fd, plan->runs ? (off_t)journal.whole_bytes : 0) == 0 ||
           fail(err, "cannot write %s: %s", s->run.output, strerror(errno));
}

/* A job script can then treat every shard alike. */
static bool mark_empty_shard(struct series_file *output, struct error *err)
{
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct packer *p = wire_begin(&writer, RECORD_EMPTY_SHARD);
    pack_string(p, "format", "assay");
    pack_u64(p, "version", WIRE_VERSION_UNSAMPLED);
    wire_end(&writer);
    bool ok = series_file_add(
        output, &(struct single_run){.recording = {writer.pending.data, writer.pending.size}}, err);
    wire_writer_free(&writer);
    return ok;
}

static bool report_outcome(const struct plan *plan)
{
    struct buffer failed = {0};
    size_t count = 0;
    VEC_EACH (planned, &plan->benchmarks)
        if (planned->failed)
            buffer_printf(&failed, "%s%s", count++ ? ", " : "", planned->definition->name);
    if (count)
        warn_user("%zu of %zu benchmarks failed: %s", count, plan->benchmarks.count, buffer_text(&failed));
    buffer_free(&failed);
    if (interrupt_signal())
        warn_user("interrupted after %" PRIu64 " of %" PRIu64 " runs; --resume goes on from there",
                  plan->done, plan->runs);
    return count == 0;
}

static void carry_on(int number)
{
    (void)number;
}

/* The options that bear on what a run measures. */
static void describe_options(struct run_options run, string_list *words)
{
    run.output = run.name = run.log = run.sysroot = NULL;
    run.tags = run.meta = (string_list){0};
    run.force = run.seal = false;
    /* On a target, the input is a copy in a folder that is new each time. */
    run.input = run.input ? path_base_name(run.input) : NULL;
    options_to_words(run_option_specs, &run, words);
}

static int record(const struct settings *s, struct plan *plan)
{
    describe_options(s->run, &plan->options);
    if (s->style.duet)
        string_list_add(&plan->options, "--duet");
    struct error err;
    struct series_file output;
    interrupt_catch();
    /* A suite outlasts whoever was reading its messages. Unlike SIG_IGN, a handler is not inherited. */
    if (signal(SIGPIPE, carry_on) == SIG_IGN)
        signal(SIGPIPE, SIG_IGN);
    bool ok =
        open_output(s, plan, &output, &err) &&
        (plan->runs ? runner_run(plan, &s->run, s->style, &output, &err) : mark_empty_shard(&output, &err));
    if (!ok)
        error_report(&err, STATUS_FAILED);
    int status = ok && report_outcome(plan) ? STATUS_DONE : STATUS_FAILED;
    if (ok && s->judge.fail_over.count && plan->runs && output.runs && !interrupt_signal()) {
        int verdict = judge_conclude(&s->judge, output.file.path, output.file.fd);
        status = status == STATUS_DONE || verdict == STATUS_EXCEEDED ? verdict : status;
    }
    series_file_close(&output);
    return status;
}

static int record_on_target(const struct settings *s, const struct plan *plan, int argc, char **argv,
                            const struct operands *operands)
{
    /* Slurm's variables are here, not there; and a bar needs the terminal, which is here too. */
    char *shard = xformat("--shard=%" PRIu64 "/%" PRIu64, plan->shard.index, plan->shard.count);
    char *more[] = {shard, isatty(STDERR_FILENO) ? "--verbose" : NULL, NULL};
    int status = forward_to_target(&(struct forwarding){
        .argc = argc,
        .argv = argv,
        .operands = operands,
        .options = &s->run,
        .more_options = more,
        .operand_is_file = true,
        .continues_output = resumes(s),
        .seal = plan->runs > 0,
    });
    free(shard);
    return status;
}

/* The plan's id depends on the revisions, but a bad filter should not have to wait for their builds. */
static bool build_sides(struct settings *s, struct built_range *range, struct plan *plan, struct error *err)
{
    if (!s->git.range || s->list)
        return true;
    const struct suite *definition = plan->suite;
    struct shard shard = plan->shard;
    plan_free(plan);
    s->git.continues_output = s->resume;
    interrupt_catch();
    bool ready = built_range_open(range, &s->git, &s->run, s->sides, err) &&
                 plan_make(plan, definition, &s->choice, shard, err) &&
                 built_range_check_reach(range, &definition->whole.steps[STEP_SERVER], err);
    VEC_EACH (planned, &plan->benchmarks) {
        const struct suite_benchmark *benchmark = planned->definition;
        const string_list *server = &benchmark->steps[STEP_SERVER];
        /* A server is best driven by the same client on both sides. */
        if (server->count || !definition->whole.steps[STEP_SERVER].count)
            ready =
                ready && built_range_check_reach(range, server->count ? server : &benchmark->command, err);
    }
    return ready;
}

static int suite(struct settings *s, int argc, char **argv, const struct operands *operands)
{
    struct error err;
    struct shard shard;
    if (!check_settings(s, operands, &err) || !shard_parse(s->shard, &shard, &err))
        return options_wrong(&spec, "%s", err.message);
    struct suite definition;
    struct plan plan = {0};
    struct built_range range = {0};
    bool planned = suite_read(&definition, operands->words.items[0], &err) &&
                   plan_make(&plan, &definition, &s->choice, shard, &err) &&
                   build_sides(s, &range, &plan, &err);
    int status = !planned        ? error_report(&err, STATUS_FAILED)
                 : s->list       ? list_names(&plan)
                 : s->run.target ? record_on_target(s, &plan, argc, argv, operands)
                                 : record(s, &plan);
    plan_free(&plan);
    suite_free(&definition);
    built_range_close(&range);
    return status;
}

int suite_main(int argc, char **argv)
{
    struct settings settings = {.runs = NOT_GIVEN, .git.build = BUILD_OPTIONS_USUAL};
    struct operands operands;
    int status;
    if (options_read(&spec, argc, argv, &settings, &operands, &status))
        status = suite(&settings, argc, argv, &operands);
    options_free(&spec, &settings, &operands);
    return status;
}
