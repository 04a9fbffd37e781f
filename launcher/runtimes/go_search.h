/* Finds the collector's figures in a copy of a Go process's data, by how they must relate to each other.
 * That needs neither symbols nor DWARF, which `go test` and `go run` leave out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GO_RECENT_PAUSES = 256 };

/* A run of members of runtime.mstats, the same in every version so far. */
struct go_pauses {
    uint64_t last_end_unix_ns, total_ns;
    uint64_t recent_ns[GO_RECENT_PAUSES], recent_ends_unix_ns[GO_RECENT_PAUSES];
    uint32_t collections, forced_collections;
    double cpu_fraction;
};

/* The end of runtime.gcControllerState, from Go 1.19 on. All are bytes. */
struct go_heap {
    uint64_t in_use, released, free, total_allocated, total_freed, mapped_ready;
    uint64_t padding[4];
};

/* NULL if they are not there. `*none_yet` then says whether the runtime has made no collection. */
const struct go_pauses *go_search_pauses(const uint64_t *words, size_t count, bool *none_yet);

/* NULL unless exactly one place fits. */
const struct go_heap *go_search_heap(const uint64_t *words, size_t count);
