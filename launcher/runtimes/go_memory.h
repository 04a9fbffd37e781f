/* A Go process's figures, read from its memory, and the records made from them. */
#pragma once

#include "common/base/error.h"
#include "common/wire/pack.h"
#include "launcher/runtimes/go_file.h"
#include "launcher/runtimes/go_search.h"

#include <sys/types.h>

/* A zeroed one is empty. */
struct go_memory {
    struct go_range pauses; /* once they have been found */
    uint64_t collections, forced_collections, pause_total_ns, pause_max_ns;
    bool missed_pauses; /* Go keeps only its latest */
    double cpu_fraction;
    struct go_heap heap;
    struct go_settings {
        int32_t percent;
        uint64_t memory_limit;
    } settings; /* the start of runtime.gcControllerState */
    int32_t max_procs;
    bool has_settings;
};

/* Both read through thread `tid`. `bias` is the executable's run-time less link-time address. */

/* Notes the pauses so far. False if they could not be read. */
bool go_memory_follow(struct go_memory *memory, const struct go_file *file, pid_t tid, uint64_t bias);

/* Reads everything, as the process ends. Returns NULL, or the reason that it could not. */
const char *go_memory_read(struct go_memory *memory, const struct go_file *file, pid_t tid, uint64_t bias);

/* Add to an open `gc` record, and to the open `settings` of a `runtime` record. */
void go_memory_pack_gc(const struct go_memory *memory, struct packer *p);
void go_memory_pack_settings(const struct go_memory *memory, struct packer *p);
