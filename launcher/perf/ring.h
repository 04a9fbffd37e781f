/* The ring through which the kernel delivers an event's records. */
#pragma once

#include "common/base/buffer.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct perf_ring {
    struct perf_event_mmap_page *control;
    size_t data_bytes;
    uint64_t tail;
    struct buffer joined; /* a record that wraps around the end */
};

/* Maps a ring of `wanted_bytes`, halving it down to `least_bytes` while the locked-memory allowance
 * refuses. Both are powers of two. Returns false with errno set. */
MUST_CHECK bool perf_ring_map(struct perf_ring *ring, int fd, size_t wanted_bytes, size_t least_bytes);
void perf_ring_unmap(struct perf_ring *ring);

/* The next record, valid until the next call, or NULL if there is none yet. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring);
