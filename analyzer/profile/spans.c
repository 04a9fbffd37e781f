/* Keeps the spans of regions sorted, so that placing a sample is a binary search. */
#include "analyzer/profile/spans.h"

#include "analyzer/symbols/facts.h"

#include <string.h>

void span_table_add(struct span_table *table, const wire_value *record, struct string_pool *strings)
{
    struct span_track fresh = {facts_intern(strings, wire_get(record, "name")),
                               (uint32_t)wire_u64(record, "tid", 0)};
    if (!fresh.name)
        return;
    uint64_t key[] = {(uintptr_t)fresh.name, fresh.tid};
    uint32_t number = string_pool_add(&table->keys, key, sizeof key);
    if (number == table->tracks.count)
        VEC_PUSH(&table->tracks, fresh);
    VEC_PUSH(&table->tracks.items[number].spans, {wire_u64(record, "t", 0), wire_u64(record, "end_t", 0)});
}

static int span_order(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return ORDER(x->begin_t, y->begin_t);
}

static int track_order(const void *a, const void *b)
{
    const struct span_track *x = a, *y = b;
    return x->tid != y->tid ? ORDER(x->tid, y->tid) : strcmp(x->name, y->name);
}

void span_table_sort(struct span_table *table)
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

void span_table_free(struct span_table *table)
{
    VEC_EACH (track, &table->tracks)
        VEC_FREE(&track->spans);
    VEC_FREE(&table->tracks);
    string_pool_free(&table->keys);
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
