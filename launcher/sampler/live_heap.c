/* A new peak copies nothing: what was live at it is what is older than it and still held, and what has been
 * released since. */
#include "launcher/sampler/live_heap.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

/* Samples that would have to be stretched more than this to account for the peak are too few to tell. */
#define MOST_SCALE 4.0
#define NOISE_VARIANCES 3.0

struct held_mapping {
    uint64_t start, end;
    struct holding holding;
};

struct process_heap {
    uint64_t block_bytes, mapped_bytes;
    struct int_map blocks;             /* by address, to holdings */
    VEC(struct held_mapping) mappings; /* from the highest down, as the kernel hands them out */
    bool gone;
};

static struct process_heap *find(const struct live_heap *heap, uint32_t pid)
{
    const uint64_t *slot = int_map_find(&heap->processes, pid);
    return slot ? (void *)(uintptr_t)*slot : NULL;
}

static void release(struct live_heap *heap, const struct holding *holding)
{
    if (holding->peaks < heap->peaks && holding->sample.weight)
        VEC_PUSH(&heap->released, *holding);
}

void live_heap_start(struct live_heap *heap, uint32_t pid)
{
    live_heap_end(heap, pid);
    *int_map_slot(&heap->processes, pid) = (uintptr_t)xcalloc(1, sizeof(struct process_heap));
}

void live_heap_end(struct live_heap *heap, uint32_t pid)
{
    struct process_heap *process = find(heap, pid);
    if (!process)
        return;
    for (size_t i = 0; i < process->blocks.capacity; i++) {
        if (!process->blocks.entries[i].used)
            continue;
        struct holding *holding = (void *)(uintptr_t)process->blocks.entries[i].value;
        release(heap, holding);
        free(holding);
    }
    VEC_EACH (mapping, &process->mappings)
        release(heap, &mapping->holding);
    heap->bytes -= process->block_bytes + process->mapped_bytes;
    int_map_free(&process->blocks);
    VEC_FREE(&process->mappings);
    free(process);
    int_map_remove(&heap->processes, pid);
}

static void end_gone(struct live_heap *heap, bool all)
{
    VEC(uint32_t) ended = {0};
    for (size_t i = 0; i < heap->processes.capacity; i++) {
        const struct int_map_entry *entry = &heap->processes.entries[i];
        struct process_heap *process = (void *)(uintptr_t)entry->value;
        if (entry->used && (all || process->gone))
            VEC_PUSH(&ended, (uint32_t)entry->key);
        else if (entry->used)
            process->gone = kill((pid_t)entry->key, 0) != 0 && errno == ESRCH;
    }
    VEC_EACH (pid, &ended)
        live_heap_end(heap, *pid);
    VEC_FREE(&ended);
}

void live_heap_sweep(struct live_heap *heap)
{
    end_gone(heap, false);
}

void live_heap_add_block(struct live_heap *heap, uint64_t address, struct holding holding)
{
    struct process_heap *process = find(heap, holding.sample.pid);
    if (!process)
        return;
    live_heap_free_block(heap, holding.sample.pid, address);
    struct holding *kept = xcalloc(1, sizeof *kept);
    *kept = holding;
    kept->peaks = heap->peaks;
    *int_map_slot(&process->blocks, address) = (uintptr_t)kept;
}

void live_heap_free_block(struct live_heap *heap, uint32_t pid, uint64_t address)
{
    struct process_heap *process = find(heap, pid);
    const uint64_t *slot = process ? int_map_find(&process->blocks, address) : NULL;
    if (!slot)
        return;
    struct holding *holding = (void *)(uintptr_t)*slot;
    release(heap, holding);
    free(holding);
    int_map_remove(&process->blocks, address);
}

/* The index of the first mapping that starts below `address`. */
static size_t first_below(const struct process_heap *process, uint64_t address)
{
    size_t low = 0;
    for (size_t high = process->mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (process->mappings.items[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct process_heap *process, struct held_mapping mapping)
{
    size_t at = first_below(process, mapping.start);
    VEC_PUSH(&process->mappings, mapping);
    struct held_mapping *place = &process->mappings.items[at];
    memmove(place + 1, place, (process->mappings.count - 1 - at) * sizeof *place);
    *place = mapping;
}

static struct held_mapping part_of(struct held_mapping whole, uint64_t start, uint64_t end)
{
    uint64_t *weight = &whole.holding.sample.weight;
    *weight = (uint64_t)((unsigned __int128)*weight * (end - start) / (whole.end - whole.start));
    return (struct held_mapping){start, end, whole.holding};
}

bool live_heap_unmap(struct live_heap *heap, uint32_t pid, uint64_t start, uint64_t end)
{
    struct process_heap *process = find(heap, pid);
    bool any = false;
    for (size_t at; process && start < end && (at = first_below(process, end)) < process->mappings.count &&
                    process->mappings.items[at].end > start;
         any = true) {
        struct held_mapping *place = &process->mappings.items[at], whole = *place;
        memmove(place, place + 1, (--process->mappings.count - at) * sizeof *place);
        struct held_mapping cut = part_of(whole, MAX(start, whole.start), MIN(end, whole.end));
        release(heap, &cut.holding);
        process->mapped_bytes -= cut.end - cut.start;
        heap->bytes -= cut.end - cut.start;
        if (whole.end > end)
            insert(process, part_of(whole, end, whole.end));
        if (whole.start < start)
            insert(process, part_of(whole, whole.start, start));
    }
    return any;
}

void live_heap_map(struct live_heap *heap, uint64_t start, uint64_t end, struct holding holding)
{
    struct process_heap *process = find(heap, holding.sample.pid);
    if (!process || start >= end)
        return;
    live_heap_unmap(heap, holding.sample.pid, start, end);
    holding.peaks = heap->peaks;
    insert(process, (struct held_mapping){start, end, holding});
    process->mapped_bytes += end - start;
    heap->bytes += end - start;
}

void live_heap_measure(struct live_heap *heap, struct stored_sample when, uint64_t block_bytes,
                       uint64_t grain_bytes)
{
    struct process_heap *process = find(heap, when.pid);
    if (!process)
        return;
    heap->bytes += block_bytes - process->block_bytes;
    process->block_bytes = block_bytes;
    heap->has_fallen |= heap->bytes < heap->peak_bytes / 4 * 3;
    if (heap->bytes <= heap->peak_bytes)
        return;
    /* Of several rounds of the same work, the first is sampled best, and noise alone should not displace it.
     */
    double excess = (double)(heap->bytes - heap->peak_bytes);
    if (heap->has_fallen && excess * excess < NOISE_VARIANCES * (double)grain_bytes * (double)block_bytes)
        return;
    heap->has_fallen = false;
    heap->peak_bytes = heap->bytes;
    heap->at_peak = when;
    heap->peaks++;
    heap->released.count = 0;
}

static int time_order(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return a->sample.t != b->sample.t ? ORDER(a->sample.t, b->sample.t)
                                      : ORDER(a->sample.weight, b->sample.weight);
}

/* The peak is measured far more finely than the samples could, so they only share it out. */
const holding_list *live_heap_finish(struct live_heap *heap)
{
    end_gone(heap, true);
    double exact = 0, estimated = 0;
    VEC_EACH (holding, &heap->released)
        *(holding->exact ? &exact : &estimated) += (double)holding->sample.weight;
    double rest = MAX((double)heap->peak_bytes - exact, 0);
    double scale = estimated > 0 ? MIN(rest / estimated, MOST_SCALE) : 0;
    VEC_EACH (holding, &heap->released)
        if (!holding->exact)
            holding->sample.weight = (uint64_t)((double)holding->sample.weight * scale);
    heap->at_peak.weight = (uint64_t)MAX(rest - estimated * scale, 0);
    if (heap->at_peak.weight)
        VEC_PUSH(&heap->released, {heap->at_peak});
    VEC_SORT(&heap->released, time_order);
    return &heap->released;
}

void live_heap_free(struct live_heap *heap)
{
    end_gone(heap, true);
    int_map_free(&heap->processes);
    VEC_FREE(&heap->released);
}
