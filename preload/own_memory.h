/* Reads this process's memory through the kernel, so that no address can make it fault, whatever other
 * threads unmap meanwhile. A signal handler may call any of it. */
#pragma once

#include "common/interpreters/memory.h"

#include <sys/uio.h>

enum { OWN_MEMORY_MOST_BYTES = 64 << 10, MEMORY_LINE_BYTES = 256, MEMORY_LINES = 1024 };

bool own_memory_is_readable(const void *address);

/* Copies as many as can be read of at most OWN_MEMORY_MOST_BYTES. */
size_t own_memory_copy(void *to, const void *from, size_t size);

/* Serves many small reads of memory that stands still, with few system calls. It starts zeroed. */
struct memory_cache {
    struct memory memory;
    int tid;
    size_t count;
    uint16_t slots[2 * MEMORY_LINES]; /* by the hash of an address: an index in `lines`, plus one */
    bool used[MEMORY_LINES];
    struct iovec places[MEMORY_LINES];
    char lines[MEMORY_LINES][MEMORY_LINE_BYTES];
};

/* Forgets what memory held, and returns the way to read it as it is now. `tid` is the caller's. */
struct memory *memory_cache_refresh(struct memory_cache *cache, int tid);
