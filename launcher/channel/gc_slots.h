/* Records the GC figures that a process left in its slot of the shared memory, if it never reported in full.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/channel.h"
#include "common/wire/value.h"
#include "common/wire/writer.h"

/* Zeroed, it is empty. */
struct gc_slots {
    VEC(struct gc_claim {
        size_t slot;
        int32_t pid;
        struct buffer message; /* the `gc_slot` message, which says what the numbers mean */
    })
    claims;
    uint64_t swept_t;
};

/* Takes a `gc_slot` message, decoded and as it came. */
void gc_slots_claim(struct gc_slots *slots, const wire_value *body, const struct buffer *message);

/* Now and then, writes a `gc` record for each process that is gone, and frees its slot. */
void gc_slots_sweep(struct gc_slots *slots, struct channel_memory *shared, struct wire_writer *writer);

/* The same for all that are left, alive or not. */
void gc_slots_finish(struct gc_slots *slots, struct channel_memory *shared, struct wire_writer *writer);
