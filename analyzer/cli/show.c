/* assay show */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/render/json/run.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/benchmark.h"
#include "analyzer/render/text/summary.h"
#include "common/base/options.h"

#include <string.h>

struct settings {
    const char *run;
    bool json, all;
};

static const struct command_spec spec = {
    .name = "assay show",
    .operands = "FILE...",
    .about = "Summarise recordings: where the time and memory went, process by process.",
    .examples = "assay show build.assay\nassay show --json build.assay",
    .options = (const struct option_spec[]){{0, "json", OPTION_FLAG, offsetof(struct settings, json), NULL,
                                             "Print everything, as JSON"},
                                            {'a', "all", OPTION_FLAG, offsetof(struct settings, all), NULL,
                                             "List every run, metric, process and condition"},
                                            {0, "run", OPTION_TEXT, offsetof(struct settings, run), "NAME",
                                             "Only the runs with this name, or the one with this id"},
                                            {0}},
};

/* A process a line, each made and freed in turn: a run may have a hundred thousand. */
static void print_run_json(struct symbols *symbols, const struct run *run)
{
    json_t *totals = run_totals_to_json(symbols, run);
    const char *key;
    json_t *value;
    fputs("{", stdout);
    json_object_foreach (totals, key, value) {
        printf("\n  \"%s\": ", key);
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        fputs(",", stdout);
    }
    json_decref(totals);
    fputs("\n  \"processes\": [", stdout);
    VEC_EACH (process, &run->processes) {
        json_t *object = process_to_json(symbols, run, *process);
        fputs((*process)->index ? ",\n    " : "\n    ", stdout);
        json_dumpf(object, stdout, JSON_REAL_PRECISION(15));
        json_decref(object);
    }
    fputs("\n  ]\n}", stdout);
}

/* Runs that share a name are summed up together. */
static void print_benchmarks(const struct recording *recording, const struct terminal *terminal)
{
    struct benchmark_set set = {0};
    benchmark_set_add(&set, recording);
    VEC_EACH (benchmark, &set.benchmarks) {
        if (benchmark > set.benchmarks.items)
            putchar('\n');
        struct run_summary summary = {terminal, set.symbols, benchmark_example(benchmark),
                                      .is_example = benchmark->runs.count > 1};
        if (summary.is_example) {
            benchmark_print(benchmark, &set.metrics, terminal);
            summary_print_jobs(&summary);
        } else {
            summary_print(&summary);
        }
    }
    benchmark_set_free(&set);
}

static void print(const recording_list *recordings, const struct settings *settings)
{
    struct symbols *symbols = symbols_new();
    struct terminal terminal = terminal_for(stdout);
    size_t printed = 0;
    if (settings->json)
        printf("{\"schema\": %d, \"runs\": [", JSON_SCHEMA);
    VEC_EACH (recording, recordings) {
        if (!settings->json && !settings->all && (*recording)->runs.count > 1) {
            fputs(printed++ ? "\n" : "", stdout);
            print_benchmarks(*recording, &terminal);
            continue;
        }
        VEC_EACH (run, &(*recording)->runs) {
            if (printed++)
                fputs(settings->json ? ", " : "\n", stdout);
            if (settings->json)
                print_run_json(symbols, *run);
            else
                summary_print(&(struct run_summary){&terminal, symbols, *run, settings->all});
        }
    }
    if (settings->json)
        puts("]}");
    symbols_free(symbols);
}

/* A file that cannot be read fails the command, but does not hide the others. */
static int show(const string_list *paths, const struct settings *settings)
{
    recording_list recordings = {0};
    VEC_EACH (path, paths) {
        struct recording *recording = open_input_runs(*path, settings->run);
        if (recording)
            VEC_PUSH(&recordings, recording);
    }
    if (recordings.count)
        print(&recordings, settings);
    int status = recordings.count == paths->count ? STATUS_DONE : STATUS_FAILED;
    VEC_FREE_ALL(&recordings, recording_close);
    return status;
}

int show_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct operands operands;
    int status;
    if (options_read(&spec, argc, argv, &settings, &operands, &status))
        status = operands.words.count ? show(&operands.words, &settings)
                                      : options_wrong(&spec, "name a recording");
    options_free(&spec, &settings, &operands);
    return status;
}
