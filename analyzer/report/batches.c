/* Makes batches, and puts them in order. */
#include "analyzer/report/batches.h"

#include "analyzer/render/json/values.h"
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

static bool follows_closely(const struct batch *batch, const struct run *run)
{
    const run_list *runs = &batch_benchmark(batch)->runs;
    const struct run *last = runs->items[runs->count - 1];
    uint64_t pause_ns = run->started_unix_ns - last->started_unix_ns;
    return run_meta(run, META_SERIES) ||
           pause_ns < LONGEST_PAUSE_NS + (last->wall_ns == UNMEASURED ? 0 : last->wall_ns);
}

/* Of places in a list of runs, so that undated ones keep their order. */
static int date_order(const void *first, const void *second)
{
    const struct run *const *a = *(const struct run *const *const *)first;
    const struct run *const *b = *(const struct run *const *const *)second;
    return ORDER((*a)->started_unix_ns, (*b)->started_unix_ns) ?: ORDER(a, b);
}

static batch_list batches_by_date(const struct benchmark *benchmark, struct symbols *symbols)
{
    VEC(const struct run *const *) places = {0};
    VEC_EACH (run, &benchmark->runs)
        VEC_PUSH(&places, run);
    VEC_SORT(&places, date_order);
    batch_list batches = {0};
    struct int_map latest = {0}; /* from the hash of a key to the number of its latest batch, from 1 */
    VEC_EACH (place, &places) {
        const struct run *run = **place;
        char *key = batch_key(run);
        uint64_t *number = int_map_slot(&latest, hash_bytes(key, strlen(key)));
        if (*number == 0 || !batches.items || !follows_closely(&batches.items[*number - 1], run)) {
            struct batch batch = {{.symbols = symbols}, .arrival = batches.count};
            VEC_PUSH(&batches, batch);
            *number = batches.count;
        }
        benchmark_set_add_run(&batches.items[*number - 1].set, run);
        free(key);
    }
    int_map_free(&latest);
    VEC_FREE(&places);
    return batches;
}

struct int_map batches_index(const batch_list *batches)
{
    struct int_map index = {0};
    for (size_t i = 0; i < batches->count; i++)
        VEC_EACH (run, &batch_benchmark(&batches->items[i])->runs)
            *int_map_slot(&index, hash_bytes((*run)->id, strlen((*run)->id))) = i + 1;
    return index;
}

ptrdiff_t batch_of_point(const struct int_map *index, const struct history_point *point)
{
    const char *id = point->runs.count ? point->runs.items[0].run->id : NULL;
    const uint64_t *number = id ? int_map_find(index, hash_bytes(id, strlen(id))) : NULL;
    return number ? (ptrdiff_t)*number - 1 : -1;
}

static const struct commit *commit_of(const struct history *history, const struct run *run)
{
    const char *tag = property_text(&run->tags, "commit");
    uint32_t number = tag ? string_pool_find(&history->commits.tags, tag, strlen(tag)) : STRING_POOL_MISSING;
    return number < history->commits.of_tag.count ? history->commits.of_tag.items[number] : NULL;
}

static int rank_order(const void *first, const void *second)
{
    const struct batch *a = first, *b = second;
    return ORDER(a->rank, b->rank) ?: ORDER(a->arrival, b->arrival);
}

batch_list batches_of(const struct benchmark *benchmark, struct symbols *symbols,
                      const struct history *history)
{
    batch_list batches = batches_by_date(benchmark, symbols);
    const struct history_benchmark *known = history_find(history, benchmark->name);
    struct int_map index = batches_index(&batches);
    for (size_t i = 0; known && i < known->points.count; i++) {
        ptrdiff_t position = batch_of_point(&index, &known->points.items[i]);
        if (position >= 0)
            batches.items[position].rank = known->points.items[i].rank;
    }
    int_map_free(&index);
    /* One in which every run failed begins no point. */
    size_t rank = 0;
    VEC_EACH (batch, &batches) {
        batch->commit = commit_of(history, batch_benchmark(batch)->runs.items[0]);
        rank = batch->rank = batch->commit && batch->commit->rank ? batch->commit->rank : batch->rank ?: rank;
    }
    VEC_SORT(&batches, rank_order);
    return batches;
}

void batches_free(batch_list *batches)
{
    VEC_EACH (batch, batches) {
        batch->set.symbols = NULL;
        benchmark_set_free(&batch->set);
    }
    VEC_FREE(batches);
}

bool batches_make_trend(const struct benchmark_set *set)
{
    bool several = false;
    for (size_t i = 0; i < set->benchmarks.count && !several; i++) {
        batch_list batches = batches_by_date(&set->benchmarks.items[i], set->symbols);
        several = batches.count > 1;
        batches_free(&batches);
    }
    return several;
}
