/* assay top: where the samples are. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/run_input.h"
#include "analyzer/render/json/profile.h"
#include "analyzer/render/json/waits.h"
#include "analyzer/render/text/profile.h"
#include "analyzer/render/text/waits.h"
#include "common/base/text.h"

enum { DEFAULT_ROWS = 20, COLD_ROWS = 5, COLD_ROWS_IN_JSON = 20 };

struct settings {
    const char *by, *callers, *callees;
    uint64_t rows; /* UNMEASURED until it is given */
    bool json, innermost;
    struct run_input_options input;
};

static const struct option_spec options[] = {
    {0, "by", OPTION_TEXT, offsetof(struct settings, by), "KEY",
     "function (the default), line, object, thread, process or region"},
    {0, "callers", OPTION_TEXT, offsetof(struct settings, callers), "FUNCTION",
     "List what calls this function"},
    {0, "callees", OPTION_TEXT, offsetof(struct settings, callees), "FUNCTION",
     "List what this function calls"},
    {0, "inline", OPTION_FLAG, offsetof(struct settings, innermost), NULL,
     "Give inlined functions their own samples"},
    {'n', "rows", OPTION_COUNT, offsetof(struct settings, rows), "N",
     "Show N rows, or all for 0 (default: 20, and all in JSON)"},
    {0, "json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print JSON"},
    {0},
};

static const struct command_spec command = {
    .name = "assay top",
    .operands = "FILE...",
    .about = "List the hottest functions of a profile, and how much code is hot and cold.\n"
             "The samples of all its runs are added together.",
    .examples = "assay top build.assay\n"
                "assay top --by line -n 50 build.assay\n"
                "assay top --callers malloc build.assay\n"
                "assay top --event page-faults build.assay",
    .options = options,
    .shared_options = run_input_option_specs,
    .shared_offset = offsetof(struct settings, input),
};

static const struct grouping {
    const char *name, *json_key, *subject;
    struct ranking (*rank)(const struct profile *profile); /* NULL for functions, which have options */
} groupings[] = {
    {"function", "functions", "function", NULL},         {"line", "lines", "function", rank_lines},
    {"object", "objects", "object", rank_objects},       {"thread", "threads", "thread", rank_threads},
    {"process", "processes", "process", rank_processes}, {"region", "regions", "region", rank_regions},
};

/* Takes what is shown either as text or, if `json` is set, as its members. */
struct report {
    const struct run_input *input;
    const struct profile *profile;
    size_t limit;
    json_t *json;
    struct terminal terminal;
};

/* Frees the ranking. */
static void add_ranking(struct report *report, struct ranking ranking, const char *json_key,
                        const char *subject)
{
    if (report->json) {
        json_object_set_new(report->json, json_key,
                            ranking_to_json(&ranking, report->profile, report->limit));
    } else if (ranking.rows.count) {
        putchar('\n');
        ranking_print(&ranking, report->profile, subject, report->limit, 0, &report->terminal);
        if (ranking.rows.count > report->limit)
            printf("... and %zu more; -n 0 shows them all\n", ranking.rows.count - report->limit);
    } else {
        printf("\nNo %s were sampled.\n", json_key);
    }
    ranking_free(&ranking);
}

static void add_coverage(struct report *report)
{
    struct coverage coverage =
        coverage_measure(report->profile, report->json ? COLD_ROWS_IN_JSON : COLD_ROWS);
    if (report->json) {
        json_object_set_new(report->json, "code", coverage_to_json(&coverage));
    } else if (report->profile->stream.all.samples) {
        putchar('\n');
        coverage_print(&coverage, &report->terminal);
    }
    coverage_free(&coverage);
}

static void add_waits(struct report *report)
{
    const struct run_input *input = report->input;
    if (report->json) {
        json_object_set_new(report->json, "waits", waits_to_json(report->profile, report->limit));
        return;
    }
    fputs(report->profile->stream.all.samples ? "\n" : "\nNo waits were found.\n", stdout);
    size_t more = waits_print(report->profile, report->limit, 0, &report->terminal);
    if (more)
        printf("... and %zu more; -n 0 shows them all\n", more);
    if (report->profile->stream.kind == STREAM_WAIT)
        waits_print_idle(input->symbols, input->runs.items, input->runs.count, input->options->query.region,
                         0, &report->terminal);
}

static void add_everything(struct report *report, const struct settings *settings, const struct grouping *by,
                           const function_list *called, const function_list *calling)
{
    const struct profile *profile = report->profile;
    if (!report->json)
        profile_print_summary(profile, 0, &report->terminal);
    if (settings->callers)
        add_ranking(report, rank_callers(profile, called), "callers", "caller");
    if (settings->callees)
        add_ranking(report, rank_callees(profile, calling), "callees", "callee");
    if (settings->callers || settings->callees)
        return;
    bool by_wait = !settings->by && stream_is_blocked_time(&profile->stream);
    if (by_wait)
        add_waits(report);
    if (by_wait && !report->json)
        return;
    add_ranking(report, by->rank ? by->rank(profile) : rank_functions(profile, settings->innermost),
                by->json_key, by->subject);
    if (!by->rank && profile->stream.kind == STREAM_CPU)
        add_coverage(report);
}

static bool print_top(const struct run_input *input, const struct settings *settings,
                      const struct grouping *by, struct error *err)
{
    const struct profile *profile = input->profile;
    function_list called = {0}, calling = {0};
    bool ok = (!settings->callers || find_functions(profile, settings->callers, &called, err)) &&
              (!settings->callees || find_functions(profile, settings->callees, &calling, err));
    size_t limit = settings->rows == UNMEASURED && !settings->json ? DEFAULT_ROWS : settings->rows;
    struct report report = {input, profile, limit ? limit : SIZE_MAX,
                            settings->json ? profile_to_json(profile) : NULL, terminal_for(stdout)};
    if (ok)
        add_everything(&report, settings, by, &called, &calling);
    if (ok && report.json)
        json_print(report.json, true, stdout);
    json_decref(report.json);
    VEC_FREE(&called);
    VEC_FREE(&calling);
    return ok;
}

static int top(void *parsed, const string_list *paths)
{
    const struct settings *settings = parsed;
    const struct grouping *by = groupings, *end = groupings + COUNT_OF(groupings);
    while (settings->by && by < end && !text_equal(by->name, settings->by))
        by++;
    if (by == end)
        return options_wrong(
            &command, "--by takes function, line, object, thread, process or region, not '%s'", settings->by);
    if (by->rank && (settings->callers || settings->callees))
        return options_wrong(&command, "callers and callees are listed by function, not by %s", by->name);
    if (paths->count == 0)
        return options_wrong(&command, "no recording was named");
    if (!stream_options_check(&command, &settings->input.query.stream))
        return STATUS_USAGE;
    struct run_input input;
    struct error err;
    bool ok = run_input_open(&input, paths->items, paths->count, &settings->input, &err) &&
              run_input_profile(&input, &err) && print_top(&input, settings, by, &err);
    run_input_close(&input);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int top_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){.rows = UNMEASURED}, top);
}
