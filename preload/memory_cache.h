/* Serves many small reads of this process's memory, while that stands still, with few system calls. Like
 * own_memory_copy, it cannot fault, and a signal handler may use it. */
#pragma once

#include "common/interpreters/memory.h"

#include <sys/uio.h>

enum { MEMORY_LINE_BYTES = 128, MEMORY_LINES = 1024 };

/* It starts zeroed. */
struct memory_cache {
    struct memory memory;
    int tid;
    bool learning;                    /* what is read now will be fetched next time before it is asked for */
    size_t count;                     /* of lines */
    size_t fetched;                   /* the lines from here on are only expected */
    uint16_t slots[2 * MEMORY_LINES]; /* by the hash of an address: an index in `lines`, plus one */
    bool readable[MEMORY_LINES], learned[MEMORY_LINES];
    struct iovec places[MEMORY_LINES];
    char lines[MEMORY_LINES][MEMORY_LINE_BYTES];
};

/* Forgets what memory held, starts learning, and returns the way to read. `tid` is the caller's. */
struct memory *memory_cache_refresh(struct memory_cache *cache, int tid);
