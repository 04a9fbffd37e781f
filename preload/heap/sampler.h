/* Chooses which allocations are followed to their end, and which of those have their stack taken. */
#pragma once

#include "preload/heap/blocks.h"

#include <stdatomic.h>

/* Cuts a flow of bytes into stretches, and picks one byte of each at random. Unlike independent draws, the
 * picks add up to the true total, to within one stretch. */
struct picker {
    uint64_t before, after; /* the bytes that are left of this stretch, on each side of the pick */
    uint64_t stretch;       /* its length; 0 before the first */
    uint64_t whole_from;    /* an allocation of this size is sure of a pick, and so stands for itself */
};

/* Lengthens stretches while their samples take more than a share of the time. */
struct pace {
    uint64_t spent_ns, stretch;
};

struct heap_thread {
    struct picker blocks;
    struct picker stacks, growth_stacks, mapping_stacks; /* each block or mapping goes to one of them */
    struct pace block_pace, stack_pace;
    uint64_t blocks_picked, random;
};

extern __thread
    __attribute__((tls_model("initial-exec"), visibility("hidden"))) struct heap_thread heap_thread;

/* Counts an allocation, unless it holds a pick. That is so of a thread's first. */
static inline bool sampler_passes_over(size_t size)
{
    if (__builtin_expect(size >= heap_thread.blocks.before, false))
        return false;
    heap_thread.blocks.before -= size;
    return true;
}

static inline bool sampler_may_follow(const void *block)
{
    return __builtin_expect(atomic_load_explicit(block_filter_of(block), memory_order_relaxed), 0);
}

/* The bytes that an allocation stands for, or 0. It comes first, since the allocator may call itself. */
uint64_t sampler_weigh(size_t size);

/* `block` is NULL if it is not to be counted after all. */
void sampler_allocated(const void *block, size_t size, uint64_t weight);

/* Before a block that may be followed is freed. Returns what sampler_kept needs if it is not, after all. */
uint64_t sampler_freeing(const void *block);
void sampler_kept(const void *block, uint64_t freed);

/* For anonymous memory, of whole pages. `from` is NULL unless the mapping has moved or changed size. */
void sampler_mapped(const void *address, size_t size, const void *from, size_t from_size);
void sampler_unmapping(const void *address, size_t size);
