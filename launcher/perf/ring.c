/* Reads a perf ring, by the protocol in perf_event_open(2). */
#include "launcher/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

bool perf_ring_map(struct perf_ring *ring, int fd, size_t wanted_bytes, size_t least_bytes)
{
    size_t page = (size_t)getpagesize();
    for (size_t bytes = wanted_bytes < page ? page : wanted_bytes; bytes >= least_bytes && bytes >= page;
         bytes /= 2) {
        void *memory = mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (memory != MAP_FAILED) {
            *ring = (struct perf_ring){.control = memory, .data_bytes = bytes};
            return true;
        }
        if (errno != EPERM && errno != ENOMEM)
            break;
    }
    return false;
}

void perf_ring_unmap(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->data_bytes);
    buffer_free(&ring->joined);
    ring->control = NULL;
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring)
{
    /* Only now may the kernel overwrite the record that the last call returned. */
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == ring->tail)
        return NULL;
    const char *data = (const char *)ring->control + getpagesize();
    size_t at = ring->tail & (ring->data_bytes - 1);
    const struct perf_event_header *record = (const void *)(data + at);
    if (record->size < sizeof *record)
        return NULL;
    ring->tail += record->size;
    size_t before_end = ring->data_bytes - at;
    if (record->size <= before_end)
        return record;
    buffer_truncate(&ring->joined, 0);
    buffer_append(&ring->joined, record, before_end);
    buffer_append(&ring->joined, data, record->size - before_end);
    return (const void *)ring->joined.data;
}
