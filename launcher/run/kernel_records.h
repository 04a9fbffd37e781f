/* Turns the kernel's news of forks, execs, mappings and exits into records. */
#pragma once

#include "launcher/run/objects.h"

#include <linux/perf_event.h>

/* `event` must end with its time, by `sample_id_all`. Events of other kinds are ignored. */
void kernel_record_write(struct wire_writer *writer, struct object_table *objects,
                         const struct perf_event_header *event);
