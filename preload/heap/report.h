/* Sends the launcher the messages of common/wire/heap.h. */
#pragma once

#include "preload/shim.h"

struct heap_event {
    uint64_t live;
    const void *freed;
    size_t freed_bytes;
    const void *address;
    size_t size;
    uint64_t weight; /* 0 unless the stack is to be taken */
    uint64_t grain;
    bool mapped;
    bool crowded; /* set if the ring had too little room for the whole stack */
};

/* NULL if this process is not to be sampled, or cannot be yet. */
struct channel_memory *report_channel(void);

/* Takes little of the caller's stack, and leaves errno alone. */
void report_event(struct heap_event *event);

void report_forked(void);
