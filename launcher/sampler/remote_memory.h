/* Another process's memory, read without stopping it. Small reads come from a cache of pages. */
#pragma once

#include "common/interpreters/memory.h"

#include <sys/types.h>

enum { REMOTE_PAGE_BYTES = 4096, REMOTE_PAGES = 64 };

struct remote_memory {
    struct memory memory;
    pid_t tid;
    uint64_t page_numbers[REMOTE_PAGES]; /* 0 for none */
    char pages[REMOTE_PAGES][REMOTE_PAGE_BYTES];
};

/* Empties the cache, and turns to the memory of a live thread. */
struct memory *remote_memory_of(struct remote_memory *remote, pid_t tid);

/* Past the cache. Returns how many bytes could be read. */
size_t remote_memory_copy(pid_t tid, uint64_t address, void *to, size_t size);
