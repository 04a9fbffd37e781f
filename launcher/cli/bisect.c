/* assay bisect: finds the commit that made a command slower or bigger. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "launcher/bench/command_list.h"
#include "launcher/bisect/report.h"
#include "launcher/cli/commands.h"
#include "launcher/revisions/range.h"

#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <sys/param.h>

enum { USUAL_BUDGET_SECONDS = 20, USUAL_MOST_RUNS = 1000, FEWEST_RUNS = 8, FEWEST_EXPLAINED_ROUNDS = 10 };

struct settings {
    struct run_options run;
    struct command_options listed;
    struct series_plan plan;
    struct build_options build;
    const char *good, *bad, *metric;
    double margin_percent, budget_seconds;
    uint64_t most_runs;
    bool improvement, json, restart, no_explain;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {0, "good", OPTION_TEXT, AT(good), "REV", "A revision from before the change"},
    {0, "bad", OPTION_TEXT, AT(bad), "REV", "One from after it; HEAD by default"},
    BUILD_OPTIONS(AT(build)),
    {0, "json", OPTION_FLAG, AT(json), NULL, "Print JSON"},
    {0, "metric", OPTION_TEXT, AT(metric), "METRIC",
     "Follow time, cpu, memory, size, a key of 'compare --json', or with NAME=REGEX a number in the output. "
     "By "
     "default it is time or, if that did not change, memory or size"},
    {0, "higher-is-better", OPTION_LIST, AT(run.higher_metrics), "NAME",
     "More of this number is an improvement"},
    {0, "harness", OPTION_TEXT, AT(run.harness), "NAME", "As for 'assay bench': auto, none, " HARNESS_NAMES},
    {0, "improvement", OPTION_FLAG, AT(improvement), NULL, "Find the commit that made it better instead"},
    {0, "margin", OPTION_NUMBER, AT(margin_percent), "PERCENT",
     "A smaller change is none; 3 by default, 0.3 with --simulate and 0 for --metric size"},
    {0, "duet", OPTION_FLAG, AT(plan.duet), NULL,
     "Run the commits at the same time on one CPU, and judge CPU time"},
    {0, "time-budget", OPTION_NUMBER, AT(budget_seconds), "SECONDS",
     "For each decision that 40 rounds leave open; 20 by default, and 4 times that while a change seems "
     "likely"},
    {'M', "max-runs", OPTION_COUNT, AT(most_runs), "N", "No more rounds than this for any decision"},
    {0, "restart", OPTION_FLAG, AT(restart), NULL, "Do not resume an interrupted search"},
    {0, "no-explain", OPTION_FLAG, AT(no_explain), NULL,
     "Do not compare the culprit with its parent at the end"},
    {0, "shell", OPTION_OPTIONAL, AT(listed.shell), "SHELL", "Run the command with /bin/sh, or this shell"},
    {'p', "prepare", OPTION_LIST, AT(listed.hooks[HOOK_PREPARE]), "SCRIPT",
     "Run this before each run, untimed"},
    {0, "ignore-failure", OPTION_FLAG, AT(plan.any_status), NULL, "Count a run whatever its exit code"},
    /* These hide the help of `run`. */
    {'o', "output", OPTION_TEXT, AT(run.output), "FILE", "Keep the recording of the culprit and its parent"},
    {0, "timeout", OPTION_NUMBER, AT(run.timeout_seconds), "SECONDS", "Skip a commit whose runs take longer"},
    {0, "target", OPTION_TEXT, AT(run.target), "URL"},
    {0},
};

static const struct command_spec spec = {
    .name = "assay bisect",
    .operands = "--good REV [--bad REV] [--build SCRIPT] 'COMMAND'",
    .about =
        "Find the commit that made a command slower or bigger, and say why. Each commit is built and run in "
        "a "
        "copy of its files, and the repository is only read. Commits that do not build or run are skipped. "
        "After Ctrl-C, the same command line resumes.\n\n"
        "The status is 0 if the search came to an end, whether or not it blames a commit.",
    .examples = "assay bisect --good v1.4 --bad main --build make './app --self-test'\n"
                "assay bisect --simulate --good HEAD~200 --build 'cargo build --release' target/release/app\n"
                "assay bisect --json --metric size --good v1.4 --build make ./app",
    .options = options,
    .shared_options = run_option_specs,
    .shared_offset = AT(run),
};

/* `*key` is what --metric stands for, for the caller to free; or NULL. */
static bool check_settings(struct settings *s, const struct operands *typed, char **key, struct error *err)
{
    if (typed->words.count != 1)
        return fail(err, typed->words.count ? "the command and its arguments go in one pair of quotes"
                                            : "no command was given");
    if (!s->good)
        return fail(err, "--good must name a revision from before the change");
    if (s->run.target)
        return fail(err, "bisect builds and runs on this machine, so it cannot go with --target");
    if (s->most_runs < FEWEST_RUNS || s->budget_seconds == 0)
        return fail(err, "a decision needs --max-runs of at least %d, and a --time-budget above 0",
                    FEWEST_RUNS);
    if (s->no_explain && s->run.output)
        return fail(err, "with --no-explain there is no recording for -o to keep");
    const char *pattern = s->metric ? strchr(s->metric, '=') : NULL;
    if (pattern)
        VEC_PUSH(&s->run.metrics, (char *)s->metric);
    *key = pattern     ? xformat("reported.%.*s", (int)(pattern - s->metric), s->metric)
           : s->metric ? xstrdup(s->metric)
                       : NULL;
    s->run.simulate |= *key && text_starts_with(*key, "simulated.");
    s->plan.duet &= !s->run.simulate;
    s->plan.options = &s->run;
    return run_options_check(&s->run, err) && harness_options_check(&s->run, err);
}

/* All that bears on the runs and the decisions. The caller frees it. */
static char *describe_settings(struct settings s, char *command)
{
    s.good = s.bad = s.run.output = NULL;
    s.json = s.restart = s.no_explain = s.run.force = false;
    s.build = (struct build_options){0};
    string_list words = {0};
    options_to_words(options, &s, &words);
    options_to_words(run_option_specs, &s.run, &words);
    string_list_add(&words, "%s", command);
    char *text = text_shell_line(words.items);
    string_list_free(&words);
    return text;
}

/* The search stands even if this fails. */
static void explain(const struct settings *s, struct bisection *bisection, json_t *json)
{
    const struct search_result *result = &bisection->result;
    const struct step *step = search_leading_step(result);
    if (!step || s->no_explain)
        return;
    warn_user("comparing the two, to say why");
    if (!json)
        putchar('\n');
    struct buffer text = {0};
    struct error err;
    size_t rounds = result->repeats && s->run.simulate ? 1 : MAX(step->rounds, FEWEST_EXPLAINED_ROUNDS);
    if (!commit_runner_explain(&bisection->runner, (const char *[]){step->before, step->commit}, rounds,
                               !result->metric->counted && !s->run.lean && !s->run.simulate,
                               json ? &text : NULL, &err) &&
        !interrupt_signal())
        warn_user("the change is not explained: %s", err.message);
    if (json && text.size)
        json_object_set_new(json, "explanation", json_loadb(text.data, text.size, 0, NULL));
    buffer_free(&text);
}

static int finish(const struct settings *s, struct bisection *bisection, const struct error *failure)
{
    json_t *json = NULL;
    if (failure)
        error_report(failure, STATUS_FAILED);
    if (s->json)
        json = failure ? json_pack("{snso}", "first_bad", "reason", json_of_text(failure->message))
                       : bisection_json(bisection);
    else if (!failure)
        bisection_print(bisection, stdout);
    fflush(stdout);
    if (!failure)
        explain(s, bisection, json);
    if (json) {
        json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        putchar('\n');
    }
    json_decref(json);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return failure ? STATUS_FAILED : STATUS_DONE;
    warn_user("cannot write standard output: %s", strerror(errno));
    return STATUS_FAILED;
}

static int search(struct settings *s, const struct bench_command *command, char *typed, const char *key)
{
    struct error err;
    struct builder builder = {0};
    struct bisection bisection = {{&builder, command, s->plan},
                                  {key, s->margin_percent / 100},
                                  s->budget_seconds * NS_PER_SECOND,
                                  s->most_runs,
                                  s->improvement};
    string_list paths = {0};
    run_options_anchor_files(&s->run, &paths);
    char *settings = describe_settings(*s, typed);
    interrupt_catch();
    bool searched = run_options_try_output(&s->run, &err) && builder_open(&builder, &s->build, &err) &&
                    bisection_search(&bisection, s->good, s->bad, settings, s->restart, &err);
    if (!searched && interrupt_signal())
        error_set(&err, "interrupted; the same command line resumes the search");
    int status = finish(s, &bisection, searched ? NULL : &err);
    bisection_close(&bisection);
    builder_close(&builder);
    string_list_free(&paths);
    free(settings);
    return status;
}

int bisect_main(int argc, char **argv)
{
    struct settings s = {.build = BUILD_OPTIONS_USUAL,
                         .bad = "HEAD",
                         .margin_percent = NAN,
                         .budget_seconds = USUAL_BUDGET_SECONDS,
                         .most_runs = USUAL_MOST_RUNS};
    struct operands typed;
    struct error err;
    bench_command_list commands = {0};
    char *key = NULL;
    int status;
    if (options_read(&spec, argc, argv, &s, &typed, &status))
        status = check_settings(&s, &typed, &key, &err) &&
                         bench_commands_expand(&s.listed, &typed.words, &commands, &err)
                     ? search(&s, commands.items, typed.words.items[0], key)
                     : options_wrong(&spec, "%s", err.message);
    free(key);
    VEC_FREE(&s.run.metrics);
    bench_command_list_free(&commands);
    options_free(&spec, &s, &typed);
    return status;
}
