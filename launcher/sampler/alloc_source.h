/* Feeds the streams `alloc` and `peak` from the messages of common/wire/heap.h, which are untrusted. */
#pragma once

#include "launcher/sampler/collector.h"
#include "launcher/sampler/live_heap.h"

struct alloc_source {
    struct collector *allocated, *peak;
    struct profile_header header; /* of the first; it begins with its first sample */
    struct live_heap heap;
    struct string_pool stacks; /* the frames of holdings, whose `stack` is an id here plus one */
    uint64_t allocated_bytes, unplaced_bytes;
    bool has_begun;
};

/* Takes any message of a shim's. Returns false unless it is for the source alone. */
bool alloc_source_deliver(struct alloc_source *source, const char *type, const wire_value *body);

/* Writes the headers, unless that is done. */
void alloc_source_begin(struct alloc_source *source);

/* Gives the peak its samples, and frees all but the collectors. */
void alloc_source_close(struct alloc_source *source);
