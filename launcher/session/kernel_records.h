/* Turns the kernel's news of forks, execs, mappings and exits into records. */
#pragma once

#include "launcher/session/objects.h"

#include <linux/perf_event.h>

/* A file that a process mapped to execute. `path` is borrowed from the event. */
struct kernel_mapping {
    uint32_t pid;
    uint64_t t, object;
    const char *path;
};

/* How many records the event says were dropped. */
uint64_t kernel_record_losses(const struct perf_event_header *event);

/* `event` must end with its time, by `sample_id_all`. Events of other kinds are ignored.
 * The result's `path` is NULL unless a `map` record was written. */
struct kernel_mapping kernel_record_write(struct wire_writer *writer, struct object_table *objects,
                                          const struct perf_event_header *event);
