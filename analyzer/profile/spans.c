/* Keeps the spans of regions sorted, so that placing a sample is a binary search. */
#include "analyzer/profile/spans.h"

#include <string.h>

static int span_order(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return ORDER(x->begin_t, y->begin_t);
}

static int track_order(const void *a, const void *b)
{
    const struct span_track *x = a, *y = b;
    return ORDER(x->tid, y->tid) ?: strcmp(x->name, y->name);
}

static void sort_table(struct span_table *table)
{
    VEC_SORT(&table->tracks, track_order);
    VEC_EACH (track, &table->tracks) {
        VEC_SORT(&track->spans, span_order);
        /* A region that is entered within itself is one span. */
        size_t kept = 0;
        VEC_EACH (span, &track->spans) {
            struct span *last = kept ? &track->spans.items[kept - 1] : NULL;
            if (!last || span->begin_t > last->end_t)
                track->spans.items[kept++] = *span;
            else if (span->end_t > last->end_t)
                last->end_t = span->end_t;
        }
        track->spans.count = kept;
    }
}

struct span_table span_table_of(const struct run *run, struct string_pool *texts)
{
    struct span_table table = {0};
    struct string_pool keys = {0}; /* numbered as the tracks are */
    VEC_EACH (span, &run->profile.spans) {
        const char *name = string_pool_intern(texts, span->name);
        uint64_t key[] = {(uintptr_t)name, span->tid};
        uint32_t number = string_pool_add(&keys, key, sizeof key);
        while (number >= table.tracks.count)
            VEC_PUSH(&table.tracks, {name, span->tid});
        VEC_PUSH(&table.tracks.items[number].spans, {span->t, span->end_t});
    }
    string_pool_free(&keys);
    sort_table(&table);
    return table;
}

void span_table_free(struct span_table *table)
{
    VEC_EACH (track, &table->tracks)
        VEC_FREE(&track->spans);
    VEC_FREE(&table->tracks);
}

static bool track_holds(const struct span_track *track, uint64_t t)
{
    size_t before = VEC_COUNT_UP_TO(&track->spans, begin_t, t);
    return before && t < track->spans.items[before - 1].end_t;
}

const struct span_track *span_table_next(const struct span_table *table, const struct span_track *previous,
                                         uint32_t tid, uint64_t t)
{
    size_t i =
        previous ? (size_t)(previous - table->tracks.items) : VEC_COUNT_UP_TO(&table->tracks, tid, tid);
    while (i-- > 0 && table->tracks.items[i].tid == tid)
        if (track_holds(&table->tracks.items[i], t))
            return &table->tracks.items[i];
    return NULL;
}
