/* The sampled blocks that are live, by address. Any thread or signal handler may use it, with no lock. */
#pragma once

#include "preload/system.h"

enum { BLOCK_FILTER_BITS = 17 };

/* How many sampled blocks have each hash, so that `free` passes over nearly all others with one load. */
extern _Atomic uint8_t block_filter[1 << BLOCK_FILTER_BITS] __attribute__((visibility("hidden")));

/* Blocks that are neighbours share a cache line of the filter. */
static inline _Atomic uint8_t *block_filter_of(const void *block)
{
    uintptr_t address = (uintptr_t)block >> 4;
    return &block_filter[(address ^ address >> BLOCK_FILTER_BITS) & ((1 << BLOCK_FILTER_BITS) - 1)];
}

/* Makes room for millions, before any is added. */
void blocks_expect_many(void);

/* `value` is not 0. False if there is no room. */
bool blocks_add(const void *block, uint64_t value);

/* Returns the block's value, or 0 if it is not here. */
uint64_t blocks_remove(const void *block);

/* True once the filter lets so many other blocks through that it slows `free`. */
bool blocks_are_many(void);

/* For a process with one thread. */
void blocks_clear(void);
