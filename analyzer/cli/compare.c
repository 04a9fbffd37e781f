/* assay compare: what got slower or bigger, and why. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/compare_streams.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/run_input.h"
#include "analyzer/compare/gate.h"
#include "analyzer/render/json/comparison.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/comparison.h"
#include "analyzer/render/text/markdown_fit.h"
#include "analyzer/render/text/verdict.h"
#include "common/base/options.h"

#include <stddef.h>

enum { USUAL_LISTINGS = 5, ALL_LISTINGS = 50 };

struct settings {
    bool json, markdown, all, strict;
    struct gate_rules gate;
    string_list fail_over;
    double margin_percent;
    struct stream_query stream;
    const char *own, *not_own;
    struct owner_overrides owners;
};

static const struct option_spec options[] = {
    {0, "json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print JSON"},
    {0, "markdown", OPTION_FLAG, offsetof(struct settings, markdown), NULL,
     "Print Markdown that fits a pull request's comment; with --all, $GITHUB_STEP_SUMMARY"},
    {'a', "all", OPTION_FLAG, offsetof(struct settings, all), NULL,
     "Show every metric, function and benchmark"},
    {0, "fail-over", OPTION_LIST, offsetof(struct settings, fail_over), "[METRIC=]PERCENT",
     "Exit with 3 if the head fails more often, or a whole interval shows a regression beyond this: of time, "
     "peak memory or size, or else of METRIC, which is time, cpu, memory, size or a key of --json. Exit with "
     "1 if a benchmark is missing"},
    {0, "strict", OPTION_FLAG, offsetof(struct settings, strict), NULL,
     "Exit with 4 if a guarded metric is neither clearly over its limit nor clearly under it"},
    {0, "allow-missing", OPTION_FLAG, offsetof(struct settings, gate.allow_missing), NULL,
     "Let --fail-over pass a head that lacks some of the base's benchmarks"},
    {0, "margin", OPTION_NUMBER, offsetof(struct settings, margin_percent), "PERCENT",
     "Say 'same' when the interval is within this much of no change; 3 by default"},
    {0, "own", OPTION_TEXT, offsetof(struct settings, own), "REGEX",
     "Count the functions whose name or path matches as your own code, which gets the blame"},
    {0, "not-own", OPTION_TEXT, offsetof(struct settings, not_own), "REGEX",
     "Lay the time of the functions that match on their callers"},
    {0, "interim", OPTION_FLAG, offsetof(struct settings, gate.interim)},
    STREAM_OPTIONS(offsetof(struct settings, stream)),
    {0},
};

static const struct command_spec command = {
    .name = "assay compare",
    .operands = "BASE [HEAD]",
    .about =
        "Say what got slower or bigger from BASE to HEAD, and why. Benchmarks are matched by name. Given "
        "one recording of several commands, the first is the base.",
    .examples = "assay bench --profile -o ab.assay ./old ./new && assay compare ab.assay\n"
                "assay compare main.assay branch.assay\n"
                "assay compare --markdown --fail-over time=5,size=1 ab.assay >> \"$GITHUB_STEP_SUMMARY\"",
    .options = options,
};

/* Each returns false if the stream that was asked for is missing. */
static bool print_json(const struct comparison *comparison, const struct settings *settings)
{
    json_t *json = comparison_json(comparison);
    bool found = compare_streams(comparison, &settings->stream, json, NULL, true);
    json_print(json, true, stdout);
    json_decref(json);
    return found;
}

static bool print_text(const struct comparison *comparison, const struct settings *settings, FILE *out)
{
    struct document document = {terminal_for(out), settings->markdown};
    comparison_print(&document, comparison, settings->all);
    bool found = compare_streams(comparison, &settings->stream, NULL, &document, settings->all);
    verdict_print_ending(&document, &comparison->gate);
    return found;
}

static bool print_markdown(const struct comparison *comparison, const struct settings *settings)
{
    char *markdown = NULL;
    size_t size;
    FILE *memory = open_memstream(&markdown, &size);
    bool found = print_text(comparison, settings, memory ? memory : stdout);
    if (memory && fclose(memory) == 0)
        markdown_print_fitted(markdown, settings->all ? GITHUB_SUMMARY_BYTES : GITHUB_COMMENT_BYTES, stdout);
    free(markdown);
    return found;
}

static void warn_each(const string_list *sentences)
{
    VEC_EACH (sentence, sentences)
        warn_user("%s", *sentence);
}

static int conclude(struct comparison *comparison, const struct settings *settings)
{
    const struct gate *gate = &comparison->gate;
    gate_apply(comparison, &settings->gate);
    if (settings->gate.interim)
        return gate->outcome == GATE_UNDECIDED && gate->needs_runs ? STATUS_UNDECIDED : STATUS_DONE;
    bool found = settings->json       ? print_json(comparison, settings)
                 : settings->markdown ? print_markdown(comparison, settings)
                                      : print_text(comparison, settings, stdout);
    bool is_empty = !comparison->metrics.count ||
                    (comparison->pairings.count == 1 && !comparison->pairings.items->metrics.count);
    fflush(stdout);
    warn_each(&gate->unjudged);
    warn_each(&gate->unchecked);
    warn_each(&gate->breaches);
    if (is_empty)
        warn_user("there is nothing to compare: a side has no complete, successful run");
    else if (!found)
        warn_user("no benchmark has those samples on both sides");
    if (gate->outcome == GATE_EXCEEDED)
        return STATUS_EXCEEDED;
    if (gate->outcome == GATE_UNCHECKED || is_empty || !found)
        return STATUS_FAILED;
    if (gate->outcome == GATE_UNDECIDED && !settings->strict)
        warn_user("the gate did not decide, which only --strict makes a failure");
    return gate->outcome == GATE_UNDECIDED && settings->strict ? STATUS_UNDECIDED : STATUS_DONE;
}

static int compare(const string_list *paths, const struct settings *settings)
{
    struct recording *recordings[2] = {0};
    struct benchmark_set sets[2] = {0};
    size_t opened = 0;
    for (; opened < paths->count && (recordings[opened] = open_input(paths->items[opened])); opened++)
        benchmark_set_add(&sets[opened], recordings[opened]);
    int status = STATUS_FAILED;
    if (opened == paths->count) {
        struct error err;
        struct comparison_options wanted = {settings->margin_percent / 100,
                                            settings->all ? ALL_LISTINGS : USUAL_LISTINGS,
                                            {settings->owners, settings->stream.kind, settings->stream.event},
                                            settings->gate.interim};
        struct comparison *comparison = comparison_new(&sets[0], &sets[1], &wanted, &err);
        if (comparison)
            status = conclude(comparison, settings);
        else if (!settings->gate.interim)
            error_report(&err, STATUS_FAILED);
        comparison_free(comparison);
    }
    for (size_t i = 0; i < opened; i++) {
        benchmark_set_free(&sets[i]);
        recording_close(recordings[i]);
    }
    return status;
}

static bool check_usage(struct settings *settings, size_t paths, struct error *err)
{
    if (paths < 1 || paths > 2)
        return fail(err, "name a base and a head, or one recording of several commands");
    if (settings->json && settings->markdown)
        return fail(err, "choose one of --json and --markdown");
    if (settings->strict && !settings->fail_over.count)
        return fail(err, "--strict needs a limit: give --fail-over too");
    if (settings->margin_percent < NEGLIGIBLE_CHANGE * 100)
        return fail(err, "--margin must be at least %g", NEGLIGIBLE_CHANGE * 100);
    VEC_EACH (text, &settings->fail_over)
        if (!limit_list_parse(&settings->gate.limits, *text, err))
            return false;
    return (!settings->own || (settings->owners.own = pattern_new(settings->own, err))) &&
           (!settings->not_own || (settings->owners.not_own = pattern_new(settings->not_own, err)));
}

int compare_main(int argc, char **argv)
{
    struct settings settings = {.margin_percent = DEFAULT_MARGIN * 100};
    struct operands operands;
    struct error err;
    int status;
    if (options_read(&command, argc, argv, &settings, &operands, &status))
        status = !stream_options_check(&command, &settings.stream) ? STATUS_USAGE
                 : check_usage(&settings, operands.words.count, &err)
                     ? compare(&operands.words, &settings)
                     : options_wrong(&command, "%s", err.message);
    limit_list_free(&settings.gate.limits);
    pattern_free(settings.owners.own);
    pattern_free(settings.owners.not_own);
    options_free(&command, &settings, &operands);
    return status;
}
