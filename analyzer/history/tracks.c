/* Gives each point a figure for each metric: the median of its runs. */
#include "analyzer/history/stages.h"

#include "common/base/text.h"

struct reading {
    size_t track;
    const char *scope;
    double number;
};
typedef VEC(struct reading) reading_list;

struct tracker {
    struct history_benchmark *benchmark;
    struct string_pool keys; /* numbered as the tracks are */
    struct buffer key;
    reading_list readings;
};

static size_t track_of(struct tracker *t, const struct history_metric *metric)
{
    /* A harness may report one name in another unit. */
    buffer_truncate(&t->key, 0);
    buffer_append(&t->key, metric->key, strlen(metric->key) + 1);
    buffer_puts(&t->key, metric->unit);
    size_t number = string_pool_add(&t->keys, t->key.data, t->key.size);
    if (number == t->benchmark->tracks.count)
        VEC_PUSH(&t->benchmark->tracks, {metric});
    return number;
}

static int reading_order(const void *left, const void *right)
{
    const struct reading *a = left, *b = right;
    return ORDER(a->track, b->track) ?: strcmp(a->scope, b->scope) ?: ORDER(a->number, b->number);
}

static void add_figures(struct tracker *t, const struct history_point *point)
{
    t->readings.count = 0;
    VEC_EACH (source, &point->runs) {
        for (size_t i = 0; i < source->run->values; i++) {
            const struct digest_value *value = &source->digest->values.items[source->run->first_value + i];
            VEC_PUSH(&t->readings, {track_of(t, &source->digest->metrics.items[value->metric]), value->scope,
                                    value->number});
        }
    }
    VEC_SORT(&t->readings, reading_order);
    const struct reading *all = t->readings.items;
    for (size_t first = 0, end = 0; first < t->readings.count; first = end) {
        while (end < t->readings.count && all[end].track == all[first].track &&
               text_equal(all[end].scope, all[first].scope))
            end++;
        double median = (all[(first + end - 1) / 2].number + all[(first + end) / 2].number) / 2;
        VEC_PUSH(&t->benchmark->tracks.items[all[first].track].figures, {point, all[first].scope, median});
    }
}

void history_make_tracks(struct history *history)
{
    VEC_EACH (benchmark, &history->benchmarks) {
        struct tracker t = {benchmark};
        VEC_EACH (point, &benchmark->points)
            add_figures(&t, point);
        string_pool_free(&t.keys);
        buffer_free(&t.key);
        VEC_FREE(&t.readings);
    }
}
