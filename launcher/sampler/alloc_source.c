/* A sample goes to `alloc` at once, and is held for `peak` until the run is over. */
#include "launcher/sampler/alloc_source.h"

#include "common/base/text.h"
#include "launcher/sampler/timer_source.h"

/* More than any address space, and small enough for sums. */
#define MOST_BYTES (UINT64_C(1) << 52)

static const struct stored_frame unknown_frame = {FRAME_UNKNOWN};

static uint64_t bytes_of(const wire_value *body, const char *key)
{
    uint64_t bytes = wire_u64(body, key, 0);
    return bytes < MOST_BYTES ? bytes : 0;
}

void alloc_source_begin(struct alloc_source *source)
{
    if (source->has_begun)
        return;
    source->has_begun = true;
    collector_begin(source->allocated, &source->header);
    source->header.kind = STREAM_PEAK;
    source->header.event = "peak-bytes";
    collector_begin(source->peak, &source->header);
}

static void store(struct alloc_source *source, const struct stored_frame *frames, size_t count,
                  struct stored_sample sample)
{
    alloc_source_begin(source);
    collector_store(source->allocated, frames, count, sample);
    source->allocated_bytes += sample.weight;
}

/* Leaves the weight 0 if the message has no stack. */
static void take_stack(struct alloc_source *source, const wire_value *body, struct holding *holding)
{
    struct snapshot user;
    struct raw_sample raw;
    if (!bytes_of(body, "weight") || !timer_source_read(source->allocated, body, &raw, &user))
        return;
    raw.starts_in_shim = true;
    size_t count;
    const struct stored_frame *frames = collector_frames(source->allocated, &raw, &holding->sample, &count);
    store(source, frames, count, holding->sample);
    holding->sample.stack = string_pool_add(&source->stacks, frames, count * sizeof *frames) + 1;
    holding->exact = raw.weight == bytes_of(body, "size");
}

static void take_event(struct alloc_source *source, uint32_t pid, const wire_value *body)
{
    struct stored_sample when = {.t = wire_u64(body, "t", 0), .pid = pid, .tid = pid};
    uint64_t freed = wire_u64(body, "freed", 0), freed_bytes = bytes_of(body, "freed_bytes");
    uint64_t address = wire_u64(body, "address", 0);
    struct holding holding = {when};
    bool is_of_file = false;
    if (freed_bytes)
        is_of_file = !live_heap_unmap(&source->heap, pid, freed, freed + freed_bytes);
    else if (freed)
        live_heap_free_block(&source->heap, pid, freed);
    if (is_of_file) {
        /* It may have named functions that no later sample will. */
        interpreters_read(collector_interpreters(source->allocated), body);
        return;
    }
    take_stack(source, body, &holding);
    if (wire_get(body, "mapped"))
        live_heap_map(&source->heap, address, address + bytes_of(body, "size"), holding);
    else if (address && holding.sample.weight)
        live_heap_add_block(&source->heap, address, holding);
    live_heap_measure(&source->heap, when, bytes_of(body, "live"), bytes_of(body, "grain"));
    if ((when.weight = bytes_of(body, "unplaced"))) {
        store(source, &unknown_frame, 1, when);
        source->unplaced_bytes += when.weight;
    }
}

bool alloc_source_deliver(struct alloc_source *source, const char *type, const wire_value *body)
{
    uint32_t pid = (uint32_t)wire_u64(body, "pid", 0);
    if (text_equal(type, "heap"))
        take_event(source, pid, body);
    else if (text_equal(type, "heap_files"))
        timer_source_deliver(source->allocated, "timer_files", body);
    else if (text_equal(type, "interpreter"))
        timer_source_deliver(source->allocated, type, body);
    else if (text_equal(type, "heap_start") && pid > 0 && pid <= INT32_MAX)
        live_heap_start(&source->heap, pid);
    else if (text_equal(type, "exit") || text_equal(type, "reaped"))
        live_heap_end(&source->heap, pid);
    if (text_equal(type, "reaped"))
        tasks_exit(collector_tasks(source->allocated), pid, pid);
    return text_starts_with(type, "heap");
}

void alloc_source_close(struct alloc_source *source)
{
    const holding_list *holdings = live_heap_finish(&source->heap);
    VEC(struct stored_frame) frames = {0};
    VEC_EACH (holding, holdings) {
        if (!holding->sample.weight)
            continue;
        alloc_source_begin(source);
        const struct pooled_string *stack =
            holding->sample.stack ? &source->stacks.strings.items[holding->sample.stack - 1]
                                  : &(struct pooled_string){(char *)&unknown_frame, sizeof unknown_frame};
        /* The pool does not align its strings. */
        size_t count = stack->size / sizeof *frames.items;
        VEC_RESERVE(&frames, count);
        collector_store(source->peak, memcpy(frames.items, stack->text, stack->size), count, holding->sample);
    }
    VEC_FREE(&frames);
    live_heap_free(&source->heap);
    string_pool_free(&source->stacks);
}
