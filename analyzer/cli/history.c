/* assay history: finds where each benchmark changed. */
#include "analyzer/render/json/history.h"
#include "analyzer/cli/commands.h"
#include "analyzer/history/build.h"
#include "analyzer/render/text/history.h"
#include "analyzer/threads/parallel.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/stats/limits.h"

struct settings {
    struct history_options history;
    string_list metrics;
    bool json, markdown, all, points;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
    {0, "repo", OPTION_TEXT, AT(history.repository), "DIR",
     "The repository that orders the commits (default: the working directory's)"},
    {0, "metric", OPTION_LIST, AT(metrics), "KEY",
     "Follow this metric, such as wall_ns, and not the main ones"},
    {0, "one-machine", OPTION_FLAG, AT(history.one_machine), NULL, "Take all machines for one"},
    {0, "all", OPTION_FLAG, AT(all), NULL, "Show every change of a finding, not only the largest"},
    {0, "markdown", OPTION_FLAG, AT(markdown), NULL, "Print Markdown"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "Print JSON"},
    {0, "points", OPTION_FLAG, AT(points), NULL, "With --json, give every figure too"},
    {0},
};

static const struct command_spec command = {
    .name = "assay history",
    .operands = "FILE...",
    .about =
        "Find the commits at which benchmarks stepped, and those over which they drifted. Runs are ordered "
        "by their tag 'commit' in the repository's order, or else by time.",
    .examples = "assay history nightly/*.assay\n"
                "assay history --repo ../project --markdown nightly/*.assay",
    .options = options,
};

struct loader {
    const string_list *paths, *metrics;
    struct loaded {
        struct digest digest;
        string_list warnings;
        char *failure;
    } * files;
};

static void load_file(void *context, size_t index)
{
    const struct loader *loader = context;
    struct loaded *file = &loader->files[index];
    struct error err;
    struct recording *recording = recording_open(loader->paths->items[index], &err);
    if (!recording) {
        file->failure = xstrdup(err.message);
        return;
    }
    file->digest = digest_of(recording, loader->metrics);
    string_list_extend(&file->warnings, &recording->warnings);
    recording_close(recording);
}

static bool load(struct history *history, const string_list *paths, const string_list *metrics,
                 struct error *err)
{
    struct loader loader = {paths, metrics, xcalloc(paths->count, sizeof *loader.files)};
    parallel_for(paths->count, load_file, &loader);
    bool ok = true;
    for (struct loaded *file = loader.files; file < loader.files + paths->count; file++) {
        ok = ok && (!file->failure || fail(err, "%s", file->failure));
        VEC_PUSH(&history->digests, file->digest);
        string_list_extend(&history->warnings, &file->warnings);
        string_list_free(&file->warnings);
        free(file->failure);
    }
    free(loader.files);
    return ok;
}

static bool check_metrics(const struct history *history, const string_list *wanted, struct error *err)
{
    VEC_EACH (key, wanted) {
        bool found = false;
        VEC_EACH (benchmark, &history->benchmarks)
            VEC_EACH (track, &benchmark->tracks)
                found |= text_equal(track->metric->key, *key) ||
                         text_equal(track->metric->short_name, *key) ||
                         (track->metric->is_time && text_equal(*key, LIMIT_TIME));
        if (!found)
            return fail(err, "no run has the metric '%s'; 'assay show --json' gives their keys", *key);
    }
    return true;
}

static int find_changes(void *parsed, const string_list *paths)
{
    const struct settings *settings = parsed;
    if (!paths->count)
        return options_wrong(&command, "no recording was given");
    if (settings->json && settings->markdown)
        return options_wrong(&command, "give --json or --markdown, not both");
    struct history history = {0};
    struct error err;
    bool ok = load(&history, paths, &settings->metrics, &err) &&
              history_build(&history, &settings->history, &err) &&
              check_metrics(&history, &settings->metrics, &err);
    VEC_EACH (warning, &history.warnings)
        warn_user("%s", *warning);
    if (ok && settings->json) {
        json_t *json = history_to_json(&history, settings->points);
        json_print(json, true, stdout);
        json_decref(json);
    } else if (ok) {
        history_print(&(struct document){terminal_for(stdout), settings->markdown}, &history, settings->all);
    }
    history_free(&history);
    return ok ? STATUS_DONE : error_report(&err, STATUS_FAILED);
}

int history_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, find_changes);
}
