/* assay report: one self-contained web page. */
#include "analyzer/report/report.h"

#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/run_input.h"
#include "analyzer/compare/gate.h"
#include "analyzer/history/build.h"
#include "analyzer/report/batches.h"
#include "common/base/options.h"
#include "common/base/output.h"
#include "common/base/text.h"

/* How many functions of each comparison get their instructions side by side. */
enum { LISTINGS = 5 };

struct settings {
    const char *output, *title;
    string_list bases, fail_over;
    struct gate_rules gate;
    struct history_options history;
    bool index, force;
    struct stream_query stream;
};

static const struct option_spec options[] = {
    {'o', "output", OPTION_TEXT, offsetof(struct settings, output), "PAGE.html",
     "Where to write the page; - is standard output"},
    {'f', "force", OPTION_FLAG, offsetof(struct settings, force), NULL, OUTPUT_FORCE_HELP},
    {0, "base", OPTION_LIST, offsetof(struct settings, bases), "FILE",
     "Compare with this recording; may be repeated"},
    {0, "fail-over", OPTION_LIST, offsetof(struct settings, fail_over), "[METRIC=]PERCENT",
     "Show what this gate of 'assay compare' decides; the exit status does not change"},
    {0, "allow-missing", OPTION_FLAG, offsetof(struct settings, gate.allow_missing), NULL,
     "Let that gate pass a head that lacks some of the base's benchmarks"},
    {0, "index", OPTION_FLAG, offsetof(struct settings, index), NULL,
     "List the commands of one bench instead of comparing them"},
    {0, "repo", OPTION_TEXT, offsetof(struct settings, history.repository), "DIR",
     "The repository whose commits order a trend (default: the working directory's)"},
    {0, "one-machine", OPTION_FLAG, offsetof(struct settings, history.one_machine), NULL,
     "In a trend, take all machines for one"},
    {0, "title", OPTION_TEXT, offsetof(struct settings, title), "TEXT", "The page's title"},
    STREAM_OPTIONS(offsetof(struct settings, stream)),
    {0},
};

static const struct command_spec command = {
    .name = "assay report",
    .operands = "-o PAGE.html FILE...",
    .about = "Write one web page that works offline: of a run, of a comparison, or of many benchmarks and "
             "their trends.",
    .examples = "assay report -o run.html run.assay\n"
                "assay report -o change.html head.assay --base base.assay\n"
                "assay report -o nightly.html --repo ../project results/*.assay",
    .options = options,
};

static bool open_sides(const string_list *bases, const string_list *heads, struct benchmark_set *base,
                       struct benchmark_set *head, recording_list *recordings)
{
    string_list paths = {0};
    string_list_extend(&paths, bases);
    string_list_extend(&paths, heads);
    bool ok = open_inputs(&paths, recordings);
    for (size_t i = 0; ok && i < paths.count; i++)
        benchmark_set_add(i < bases->count ? base : head, recordings->items[i]);
    string_list_free(&paths);
    return ok;
}

/* It stays empty, and git is not run, where there is no trend to order. */
static bool build_history(const struct settings *settings, const struct benchmark_set *set,
                          const recording_list *recordings, struct history *history, struct error *err)
{
    if (!settings->history.repository && !batches_make_trend(set))
        return true;
    VEC_EACH (recording, recordings)
        VEC_PUSH(&history->digests, digest_of(*recording, &(string_list){0}));
    return history_build(history, &settings->history, err);
}

static bool write_page(const struct settings *settings, struct benchmark_set *base,
                       struct benchmark_set *head, const recording_list *recordings, string_list *warnings,
                       struct error *err)
{
    struct comparison *comparison = NULL;
    bool has_base = settings->bases.count > 0;
    if (has_base || (!settings->index && report_is_one_series(head))) {
        struct comparison_options wanted = {.listings = LISTINGS};
        comparison = comparison_new(has_base ? base : head, has_base ? head : base, &wanted, err);
        if (!comparison)
            return false;
        gate_apply(comparison, &settings->gate);
    } else if (settings->fail_over.count) {
        return fail(err, "--fail-over needs a comparison: give --base, or one bench of several commands");
    }
    struct report_options page = {settings->title, settings->stream, warnings};
    struct output_file out;
    struct history history = {0};
    bool opened = (comparison || build_history(settings, head, recordings, &history, err)) &&
                  output_file_open(&out, settings->output, OUTPUT_UNCHECKED, err);
    if (opened && comparison)
        report_write_comparison(comparison, &page, out.stream);
    else if (opened)
        report_write_benchmarks(head, &history, &page, out.stream);
    string_list_extend(warnings, &history.warnings);
    history_free(&history);
    comparison_free(comparison);
    return opened && output_file_commit(&out, err);
}

static void print_warnings(string_list *warnings)
{
    VEC_SORT(warnings, string_order);
    VEC_EACH (warning, warnings)
        if (warning == warnings->items || !text_equal(warning[-1], *warning))
            warn_user("%s", *warning);
}

static int report_files(void *parsed, const string_list *paths)
{
    struct settings *settings = parsed;
    struct error err;
    if (!settings->output)
        return options_wrong(&command, "name the page with -o PAGE.html");
    if (paths->count == 0)
        return options_wrong(&command, "name a recording");
    if (settings->index && settings->bases.count > 0)
        return options_wrong(&command, "--index and --base cannot go together");
    if (!stream_options_check(&command, &settings->stream))
        return STATUS_USAGE;
    VEC_EACH (text, &settings->fail_over)
        if (!limit_list_parse(&settings->gate.limits, *text, &err))
            return options_wrong(&command, "%s", err.message);
    if (!output_check(settings->output, output_rules_of(settings->force, paths), &err) ||
        !output_check(settings->output, output_rules_of(settings->force, &settings->bases), &err))
        return options_wrong(&command, "%s", err.message);

    struct benchmark_set base = {0}, head = {0};
    recording_list recordings = {0};
    string_list warnings = {0};
    int status = STATUS_DONE;
    if (!open_sides(&settings->bases, paths, &base, &head, &recordings))
        status = STATUS_FAILED;
    else if (!stream_options_find(&settings->stream, recordings.items, recordings.count, &err) ||
             !write_page(settings, &base, &head, &recordings, &warnings, &err))
        status = error_report(&err, STATUS_FAILED);
    print_warnings(&warnings);
    string_list_free(&warnings);
    benchmark_set_free(&base);
    benchmark_set_free(&head);
    VEC_FREE_ALL(&recordings, recording_close);
    return status;
}

int report_main(int argc, char **argv)
{
    struct settings settings = {0};
    int status = options_run(&command, argc, argv, &settings, report_files);
    limit_list_free(&settings.gate.limits);
    return status;
}
