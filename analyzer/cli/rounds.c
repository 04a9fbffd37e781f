/* For `assay bisect`: the metrics of each run of one series, as JSON. */
#include "analyzer/cli/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/compare/pairing_measure.h"
#include "analyzer/render/json/values.h"
#include "common/base/options.h"
#include "common/base/text.h"
#include "common/stats/limits.h"

#include <math.h>
#include <stddef.h>

struct settings {
    const char *key;
};

static const struct option_spec options[] = {
    {0, "metric", OPTION_TEXT, offsetof(struct settings, key), "KEY", "Only this one"},
    {0},
};

static const struct command_spec command = {.name = "rounds", .operands = "FILE", .options = options};

/* One for each run, failed or not, so that the places in all lists are the rounds. */
static json_t *values_json(const struct benchmark *benchmark, const struct metric *metric)
{
    json_t *values = json_array();
    VEC_EACH (run, &benchmark->runs)
        json_array_append_new(
            values, json_finite(run_status_of(*run) == RUN_OK ? metric_read(metric, *run).number : NAN));
    return values;
}

static json_t *metric_json(const struct benchmark_set *set, const struct metric *metric)
{
    json_t *object = json_object(), *values = json_array();
    json_put(object, "key", json_text(metric->key));
    json_put(object, "short_name", json_text(metric->short_name));
    json_put(object, "label", json_text(metric->label));
    json_put(object, "unit", json_text(metric->unit));
    json_put(object, "resolution", json_real(metric->resolution));
    json_put(object, "higher_is_better", json_boolean(metric->higher_is_better));
    json_put(object, "exact", json_boolean(metric->exact));
    json_put(object, "counted", json_boolean(metric->counted));
    json_put(object, "reason",
             json_text(metric_read(metric, benchmark_example(set->benchmarks.items)).reason));
    VEC_EACH (benchmark, &set->benchmarks)
        json_array_append_new(values, values_json(benchmark, metric));
    json_put(object, "values", values);
    return object;
}

/* The first benchmark and the last, paired, tell which metrics stand for time. */
static void list_metrics(const struct benchmark_set *set, json_t *metrics)
{
    struct pairing ends = {set->benchmarks.items, &set->benchmarks.items[set->benchmarks.count - 1]};
    pairing_measure(&ends, &set->metrics, DEFAULT_CONFIDENCE, DEFAULT_MARGIN);
    VEC_EACH (metric, &set->metrics) {
        json_t *object = metric_json(set, metric);
        VEC_EACH (row, &ends.metrics)
            if (row->metric == metric)
                json_put(object, "is_time", json_boolean(row->is_time));
        json_array_append_new(metrics, object);
    }
    pairing_free(&ends);
}

static int print_rounds(void *context, const string_list *paths)
{
    const struct settings *settings = context;
    if (paths->count != 1)
        return options_wrong(&command, "name one recording");
    struct recording *recording = open_input(paths->items[0]);
    if (!recording)
        return STATUS_FAILED;
    struct benchmark_set set = {0};
    benchmark_set_add(&set, recording);
    json_t *metrics = json_array();
    if (set.benchmarks.count && !settings->key)
        list_metrics(&set, metrics);
    VEC_EACH (metric, &set.metrics)
        if (settings->key && text_equal(metric->key, settings->key))
            json_array_append_new(metrics, metric_json(&set, metric));
    json_print(metrics, false, stdout);
    json_decref(metrics);
    benchmark_set_free(&set);
    recording_close(recording);
    return STATUS_DONE;
}

int rounds_main(int argc, char **argv)
{
    return options_run(&command, argc, argv, &(struct settings){0}, print_rounds);
}
