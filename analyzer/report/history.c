/* Batches, and their figures for the trend charts. */
#include "analyzer/report/history.h"

#include "analyzer/report/parts.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

/* Runs with no series belong together unless a pause this long parts them. */
#define LONGEST_PAUSE_NS (3600 * NS_PER_SECOND * 4)

static char *batch_key(const struct run *run)
{
    const char *series = run_meta(run, META_SERIES);
    if (series)
        return xstrdup(series);
    json_t *object = properties_to_json(&run->tags);
    char *tags = json_dumps(object, JSON_SORT_KEYS);
    json_decref(object);
    char *key = xformat("%s %s", tags, run->recording->path);
    free(tags);
    return key;
}

static bool follows_closely(const struct benchmark_set *batch, const struct run *run)
{
    const run_list *runs = &batch->benchmarks.items[0].runs;
    const struct run *last = runs->items[runs->count - 1];
    uint64_t pause_ns = run->started_unix_ns - last->started_unix_ns;
    return run_meta(run, META_SERIES) || pause_ns < LONGEST_PAUSE_NS + (last->complete ? last->wall_ns : 0);
}

static int date_order(const void *first, const void *second)
{
    const struct run *a = *(const struct run *const *)first, *b = *(const struct run *const *)second;
    return ORDER(a->started_unix_ns, b->started_unix_ns) ?: strcmp(a->id, b->id);
}

batch_list batches_of(const struct benchmark *benchmark, struct symbols *symbols)
{
    run_list runs = {0};
    VEC_EACH (run, &benchmark->runs)
        VEC_PUSH(&runs, *run);
    VEC_SORT(&runs, date_order);
    batch_list batches = {0};
    struct int_map latest = {0}; /* from the hash of a key to the number of its latest batch, from 1 */
    VEC_EACH (run, &runs) {
        char *key = batch_key(*run);
        uint64_t *number = int_map_slot(&latest, hash_bytes(key, strlen(key)));
        if (*number == 0 || !batches.items || !follows_closely(&batches.items[*number - 1], *run)) {
            VEC_PUSH(&batches, (struct benchmark_set){.symbols = symbols});
            *number = batches.count;
        }
        benchmark_set_add_run(&batches.items[*number - 1], *run);
        free(key);
    }
    int_map_free(&latest);
    VEC_FREE(&runs);
    return batches;
}

void batches_free(batch_list *batches)
{
    VEC_EACH (batch, batches) {
        batch->symbols = NULL;
        benchmark_set_free(batch);
    }
    VEC_FREE(batches);
}

/* A trend has only the figures that can be set beside the latest. */
static struct metric_value match_latest(const struct benchmark_set *latest, const struct metric *metric,
                                        struct metric_value value)
{
    const struct metric *same = metric_find(&latest->metrics, metric->key);
    if (!same)
        return value;
    struct summary summary;
    struct metric_value last = benchmark_read(latest->benchmarks.items, same, &summary);
    return summary.count ? metric_match(metric, value, "an earlier recording", last, "the latest") : value;
}

static json_t *batch_json(const struct benchmark_set *batch, const struct benchmark_set *latest)
{
    const struct benchmark *benchmark = &batch->benchmarks.items[0];
    json_t *figures = json_object(), *withheld = json_object();
    VEC_EACH (metric, &batch->metrics) {
        if (metric->rank == RANK_DETAIL)
            continue;
        struct summary summary;
        struct metric_value value = match_latest(latest, metric, benchmark_read(benchmark, metric, &summary));
        if (value.state == VALUE_WITHHELD)
            json_put(withheld, metric->label, json_text(value.reason));
        else if (summary.count > 0)
            json_put(figures, metric->key,
                     json_pack("[fff]", summary.lower_quartile, summary.median, summary.upper_quartile));
    }
    const struct run *run = benchmark->runs.items[0];
    const char *cpu = property_text(&run->conditions, "host.cpu");
    return json_pack("{so so so so* so so so so}", "unix_ms", report_date(run),
                     "file", json_text(run->recording->path), "tags", properties_to_json(&run->tags), "cpu",
                     cpu ? json_text(cpu) : NULL, "runs", json_figure(benchmark->timed.count), "left_out",
                     json_figure(benchmark->failed.count + benchmark->incomplete.count), "quartiles", figures,
                     "withheld", withheld);
}

json_t *batches_json(const batch_list *batches)
{
    json_t *json = json_array();
    VEC_EACH (batch, batches)
        json_array_append_new(json, batch_json(batch, &batches->items[batches->count - 1]));
    return json;
}
