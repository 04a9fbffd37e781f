/* Tests each place against what the runtime keeps true of its figures. */
#include "launcher/runtimes/go_search.h"

#include "common/base/clock.h"
#include "common/base/error.h"

enum { PAUSES_WORDS = sizeof(struct go_pauses) / 8, HEAP_WORDS = sizeof(struct go_heap) / 8 };
enum { GO_PAGE_BYTES = 8192, LEAST_HEAP_BYTES = 1 << 20, LEAST_OTHER_BYTES = 64 << 10 };
#define LARGEST_HEAP_BYTES ((uint64_t)1 << 48)

/* Within a year of the present. */
static bool is_date(uint64_t word, uint64_t now_unix_ns)
{
    const uint64_t year_ns = NS_PER_SECOND * 3600 * 24 * 365;
    uint64_t distance_ns = word < now_unix_ns ? now_unix_ns - word : word - now_unix_ns;
    return distance_ns < year_ns && distance_ns < now_unix_ns / 2;
}

/* A collection stores its end twice, and then counts itself. */
static bool is_pauses(const struct go_pauses *at)
{
    uint32_t count = at->collections;
    uint64_t recent_total_ns = 0;
    if (count == 0 || at->forced_collections > count ||
        (at->recent_ends_unix_ns[(count - 1) % GO_RECENT_PAUSES] != at->last_end_unix_ns &&
         at->recent_ends_unix_ns[count % GO_RECENT_PAUSES] != at->last_end_unix_ns))
        return false;
    for (size_t i = 0; i < GO_RECENT_PAUSES; i++)
        recent_total_ns += at->recent_ns[i];
    return at->total_ns < at->last_end_unix_ns / 2 && recent_total_ns > 0 &&
           recent_total_ns / 2 <= at->total_ns;
}

/* The sign of a collection in any layout: one date, far apart in two places. */
static bool recurs(const uint64_t *words, size_t count)
{
    for (size_t i = GO_RECENT_PAUSES; i < count && i < 2 * (size_t)PAUSES_WORDS; i++)
        if (words[i] == words[0])
            return true;
    return false;
}

const struct go_pauses *go_search_pauses(const uint64_t *words, size_t count, bool *none_yet)
{
    uint64_t now_unix_ns = clock_read_ns(CLOCK_REALTIME);
    *none_yet = count >= PAUSES_WORDS;
    for (size_t i = 0; i + PAUSES_WORDS <= count; i++) {
        if (!is_date(words[i], now_unix_ns))
            continue;
        if (is_pauses((const struct go_pauses *)&words[i]))
            return (const struct go_pauses *)&words[i];
        *none_yet = *none_yet && !recurs(&words[i], count - i);
    }
    return NULL;
}

static bool is_heap(const struct go_heap *at)
{
    uint64_t sizes = at->in_use | at->released | at->free;
    if (at->in_use == 0 || sizes % GO_PAGE_BYTES != 0 || (sizes | at->mapped_ready) >= LARGEST_HEAP_BYTES)
        return false;
    for (size_t i = 0; i < COUNT_OF(at->padding); i++)
        if (at->padding[i] != 0)
            return false;
    uint64_t ready = at->in_use + at->free;
    return ready + at->released >= LEAST_HEAP_BYTES && at->mapped_ready >= ready + LEAST_OTHER_BYTES &&
           at->total_freed <= at->total_allocated + at->in_use &&
           at->total_allocated <= at->total_freed + 2 * (ready + at->released);
}

const struct go_heap *go_search_heap(const uint64_t *words, size_t count)
{
    const struct go_heap *found = NULL;
    for (size_t i = 0; i + HEAP_WORDS <= count; i++) {
        if (!is_heap((const struct go_heap *)&words[i]))
            continue;
        if (found)
            return NULL;
        found = (const struct go_heap *)&words[i];
    }
    return found;
}
