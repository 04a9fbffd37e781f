/* Every run of a suite says how the suite was split, so any one shard tells which others there must be. */
#include "analyzer/collection/gaps.h"

#include <inttypes.h>
#include <sys/param.h>

typedef VEC(const struct run_entry *) entry_list;

enum { KEYS_OF_SPLIT = 2, KEYS_OF_SHARD = 3, KEYS_OF_RUN = 5 };

static int order_by_keys(const struct suite_place *a, const struct suite_place *b, size_t key_count)
{
    const uint64_t keys[][2] = {{a->suite, b->suite},
                                {a->shards, b->shards},
                                {a->shard, b->shard},
                                {a->position, b->position},
                                {a->repeat, b->repeat}};
    for (size_t i = 0; i < key_count; i++)
        if (keys[i][0] != keys[i][1])
            return ORDER(keys[i][0], keys[i][1]);
    return 0;
}

static int place_order(const void *a, const void *b)
{
    return order_by_keys(&(*(const struct run_entry *const *)a)->place,
                         &(*(const struct run_entry *const *)b)->place, KEYS_OF_RUN);
}

/* The index of the first entry after `at` that differs from it in these keys. */
static size_t group_end(const entry_list *entries, size_t at, size_t key_count)
{
    const struct suite_place *first = &entries->items[at]->place;
    while (at < entries->count && order_by_keys(first, &entries->items[at]->place, key_count) == 0)
        at++;
    return at;
}

/* Of the shards from `first` up to but not including `end`. */
static void note_missing(const struct run_entry *example, uint64_t first, uint64_t end, string_list *gaps)
{
    uint64_t shards = example->place.shards;
    if (first >= end)
        return;
    char *which = end - first == 1 ? xformat("shard %" PRIu64 "/%" PRIu64 " is", first, shards)
                                   : xformat("shards %" PRIu64 "/%" PRIu64 " to %" PRIu64 "/%" PRIu64 " are",
                                             first, shards, end - 1, shards);
    VEC_PUSH(gaps, xformat("%s missing from the suite that has %s", which, example->name));
    free(which);
}

static void check_shard(const entry_list *entries, size_t at, size_t end, string_list *gaps)
{
    const struct run_entry *example = entries->items[at];
    uint64_t found = 0, planned = 0;
    /* Each extra round adds to what the later runs say. */
    for (; at < end; at = group_end(entries, at, KEYS_OF_RUN), found++)
        planned = MAX(planned, entries->items[at]->place.shard_runs);
    const struct suite_place *place = &example->place;
    if (found < planned)
        VEC_PUSH(gaps,
                 xformat("shard %" PRIu64 "/%" PRIu64 " of the suite that has %s is unfinished, with %" PRIu64
                         " of its %" PRIu64 " runs; 'assay suite --resume' goes on with it",
                         place->shard, place->shards, example->name, found, planned));
}

static void check_split(const entry_list *entries, size_t at, size_t end, string_list *gaps)
{
    const struct run_entry *example = entries->items[at];
    /* Shards beyond the number of benchmarks are empty. */
    uint64_t needed = MIN(example->place.shards, example->place.benchmarks);
    uint64_t expected = 0;
    for (size_t next; at < end; at = next) {
        next = group_end(entries, at, KEYS_OF_SHARD);
        uint64_t shard = MIN(entries->items[at]->place.shard, needed);
        note_missing(example, expected, shard, gaps);
        check_shard(entries, at, next, gaps);
        expected = shard + 1;
    }
    note_missing(example, expected, needed, gaps);
}

void gaps_describe(const merged_run_list *runs, string_list *gaps)
{
    entry_list entries = {0};
    VEC_EACH (run, runs) {
        if (!run->entry->complete)
            VEC_PUSH(gaps, xformat("%s: a run of %s is incomplete", run->source->path, run->entry->name));
        else if (run->entry->place.suite)
            VEC_PUSH(&entries, run->entry);
    }
    VEC_SORT(&entries, place_order);
    for (size_t at = 0, next; at < entries.count; at = next) {
        next = group_end(&entries, at, KEYS_OF_SPLIT);
        check_split(&entries, at, next, gaps);
    }
    VEC_FREE(&entries);
}
