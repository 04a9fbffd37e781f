/* The figures of each batch for the trend charts, and the changes that `assay history` finds in them. */
#include "analyzer/report/parts.h"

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

static json_t *batch_json(const struct batch *batch, const struct benchmark_set *latest)
{
    const struct benchmark *benchmark = batch_benchmark(batch);
    json_t *figures = json_object(), *withheld = json_object();
    VEC_EACH (metric, &batch->set.metrics) {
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
    return json_pack("{so so so so* so so so so}", "unix_ms", report_date(run), "file",
                     json_text(run->recording->path), "tags", properties_to_json(&run->tags), "cpu",
                     cpu ? json_text(cpu) : NULL, "runs", json_figure(benchmark->timed.count), "left_out",
                     json_figure(benchmark->failed.count + benchmark->incomplete.count), "quartiles", figures,
                     "withheld", withheld);
}

static json_t *commit_json(const struct commit *commit)
{
    return json_pack("{so so so}", "id", json_text(commit->id), "subject", json_text(commit->subject), "rank",
                     json_figure(commit->rank));
}

json_t *report_batches(struct page *page, const batch_list *batches)
{
    json_t *array = json_array();
    VEC_EACH (batch, batches) {
        json_t *json = batch_json(batch, &batches->items[batches->count - 1].set);
        if (batch->commit)
            json_put(json, "commit", page_share(page, commit_json(batch->commit)));
        json_array_append_new(array, json);
    }
    return array;
}

json_t *report_trend_changes(const struct history_benchmark *known, const batch_list *batches)
{
    json_t *array = json_array();
    if (!known)
        return array;
    struct int_map index = batches_index(batches);
    VEC_EACH (change, &known->changes) {
        const struct history_metric *metric = change->track->metric;
        ptrdiff_t at = batch_of_point(&index, change->first->point),
                  from = batch_of_point(&index, change->old_end->point),
                  to = batch_of_point(&index, change->new_end->point);
        if (at < 0 || from < 0 || to < 0)
            continue;
        json_array_append_new(
            array, json_pack("{ss so so so sI sI sI so so sb}", "kind", history_change_name(change->kind),
                             "key", json_text(metric->key), "label", json_text(metric->label), "unit",
                             json_text(metric->unit), "at", (json_int_t)at, "from", (json_int_t)from, "to",
                             (json_int_t)to, "before", json_amount(change->before), "after",
                             json_amount(change->after), "worse", history_change_is_worse(change)));
    }
    int_map_free(&index);
    return array;
}
