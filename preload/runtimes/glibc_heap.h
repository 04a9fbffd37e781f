/* The two high-water marks that glibc's malloc keeps. */
#pragma once

#include "preload/runtimes/module.h"

struct heap_peaks {
    uint64_t arena_bytes;  /* summed over the arenas */
    uint64_t mapped_bytes; /* of the blocks that were mapped one by one */
};

/* False if they were not found. It takes no lock, and its time does not depend on the heap's size. */
bool glibc_heap_peaks(const struct module *c_library, uintptr_t program_break, struct heap_peaks *peaks);
