/* Copies of a Go process's runtime variables, and the records made from them. Copying needs no layout,
 * so the slow reading of DWARF can wait until the clock has stopped. */
#pragma once

#include "common/wire/pack.h"
#include "launcher/runtimes/go_layout.h"

#include <sys/types.h>

/* A zeroed one is empty. */
struct go_memory {
    char *copies[GO_VARIABLES];
    /* Go keeps only its latest pauses, so over all the copies of memstats: each 64-bit word's highest
     * value, and each 32-bit word's largest step, which tells whether a pause went unseen. */
    uint64_t *highest;
    uint32_t *largest_step;
};

/* Takes new copies through thread `tid`. `bias` is the executable's run-time less link-time address. */
MUST_CHECK bool go_memory_copy(struct go_memory *memory, const struct go_file *file, pid_t tid,
                               uint64_t bias);
void go_memory_free(struct go_memory *memory);

/* Add to an open `gc` record, and to the open `settings` of a `runtime` record. */
void go_memory_pack_gc(const struct go_memory *memory, const struct go_layout *layout, struct packer *p);
void go_memory_pack_settings(const struct go_memory *memory, const struct go_layout *layout,
                             struct packer *p);
