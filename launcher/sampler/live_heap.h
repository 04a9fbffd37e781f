/* Follows the memory that a run's processes hold, and remembers who held it when their sum was highest. */
#pragma once

#include "common/base/map.h"
#include "common/samples/block.h"

/* A sampled block or mapping. The sample's `stack` is the caller's to give a meaning to; 0 is unknown. */
struct holding {
    struct stored_sample sample;
    bool exact;     /* it stands for itself alone */
    uint64_t peaks; /* how many the run had had when it was allocated */
};

typedef VEC(struct holding) holding_list;

/* A zeroed one is empty. */
struct live_heap {
    struct int_map processes; /* by pid, to pointers */
    uint64_t bytes, peak_bytes, peaks;
    struct stored_sample at_peak; /* the message that made it: its time, process and thread */
    bool has_fallen;              /* well below the peak, since */
    holding_list released;        /* those that were live at the peak, and are not now */
};

/* A process starts with nothing. All other calls ignore one that has not started, or has ended. */
void live_heap_start(struct live_heap *heap, uint32_t pid);
void live_heap_end(struct live_heap *heap, uint32_t pid);
/* Ends those that had already gone at the last call, whose messages have been read since. */
void live_heap_sweep(struct live_heap *heap);

void live_heap_add_block(struct live_heap *heap, uint64_t address, struct holding holding);
void live_heap_free_block(struct live_heap *heap, uint32_t pid, uint64_t address);

/* The weight of a mapping that was not sampled is 0. Unmapping returns whether any of the range was held. */
void live_heap_map(struct live_heap *heap, uint64_t start, uint64_t end, struct holding holding);
bool live_heap_unmap(struct live_heap *heap, uint32_t pid, uint64_t start, uint64_t end);

/* Follows each change: the bytes in all of a process's blocks, sampled or not, as estimated in steps of
 * `grain_bytes`. */
void live_heap_measure(struct live_heap *heap, struct stored_sample when, uint64_t block_bytes,
                       uint64_t grain_bytes);

/* Ends every process, and returns what was live at the peak, in order of time. The weights add up to it. */
const holding_list *live_heap_finish(struct live_heap *heap);
void live_heap_free(struct live_heap *heap);
