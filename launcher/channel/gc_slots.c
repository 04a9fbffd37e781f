/* A slot holds bare numbers. Its message is a `gc` record as of the first collection, and they replace that
 * one's. */
#include "launcher/channel/gc_slots.h"

#include "common/base/clock.h"
#include "common/wire/decode.h"

#include <errno.h>
#include <signal.h>

#define SWEEP_PERIOD_NS (200 * NS_PER_MS)

static void forget(struct gc_slots *slots, struct gc_claim *claim)
{
    buffer_free(&claim->message);
    *claim = slots->claims.items[--slots->claims.count];
}

void gc_slots_claim(struct gc_slots *slots, const wire_value *body, const struct buffer *message)
{
    struct gc_claim claim = {wire_u64(body, "slot", UINT64_MAX),
                             (int32_t)(wire_u64(body, "pid", 0) & INT32_MAX)};
    if (claim.slot >= CHANNEL_GC_SLOTS || !claim.pid)
        return;
    for (size_t i = slots->claims.count; i-- > 0;)
        if (slots->claims.items[i].slot == claim.slot)
            forget(slots, &slots->claims.items[i]);
    buffer_append(&claim.message, message->data, message->size);
    VEC_PUSH(&slots->claims, claim);
}

static void write_figures(struct wire_writer *writer, const wire_value *first,
                          const struct channel_gc_slot *slot)
{
    static const char *const keys[CHANNEL_GC_FIGURES] = {"collections", "pause_total_ns", "pause_max_ns",
                                                         "allocated_bytes", "peak_heap_bytes"};
    struct packer *p = wire_begin(writer, "gc");
    pack_u64(p, "t", wire_u64(first, "t", 0));
    pack_u64(p, "pid", wire_u64(first, "pid", 0));
    for (size_t i = 0; i < CHANNEL_GC_FIGURES; i++) {
        if (wire_get(first, keys[i]))
            pack_u64(p, keys[i], slot->figures[i]);
        else
            pack_null(p, keys[i]);
    }
    if (wire_get(first, "unavailable"))
        pack_value(p, "unavailable", wire_get(first, "unavailable"));
    const wire_value *native = wire_get(first, "native");
    pack_map(p, "native");
    for (size_t i = 0; i < wire_member_count(native) && i < CHANNEL_GC_FACTS; i++) {
        char *key = wire_as_string(&native->via.map.ptr[i].key);
        if (key)
            pack_u64(p, key, slot->facts[i]);
        free(key);
    }
    wire_end(writer);
}

static void sweep(struct gc_slots *slots, struct channel_memory *shared, struct wire_writer *writer, bool all)
{
    struct wire_decoder decoder = {0};
    for (size_t i = slots->claims.count; i-- > 0;) {
        struct gc_claim *claim = &slots->claims.items[i];
        struct channel_gc_slot *slot = &shared->gc_slots[claim->slot];
        if (!all && slot->pid == claim->pid && (kill(claim->pid, 0) == 0 || errno != ESRCH))
            continue;
        if (slot->pid == claim->pid)
            write_figures(writer, wire_decode(&decoder, claim->message.data, claim->message.size), slot);
        if (!all)
            atomic_compare_exchange_strong(&slot->pid, &claim->pid, 0);
        forget(slots, claim);
    }
    wire_decoder_free(&decoder);
}

void gc_slots_sweep(struct gc_slots *slots, struct channel_memory *shared, struct wire_writer *writer)
{
    uint64_t now = slots->claims.count ? monotonic_ns() : 0;
    if (now < slots->swept_t + SWEEP_PERIOD_NS)
        return;
    slots->swept_t = now;
    sweep(slots, shared, writer, false);
}

void gc_slots_finish(struct gc_slots *slots, struct channel_memory *shared, struct wire_writer *writer)
{
    sweep(slots, shared, writer, true);
    VEC_FREE(&slots->claims);
}
