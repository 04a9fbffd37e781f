/* Turns the kernel's news of forks, execs, mappings and exits into records. */
#pragma once

#include "launcher/session/objects.h"
#include "launcher/session/task_news.h"

/* Ignores what a recording does not keep. Returns the object if it wrote a `map` record, or else UNMEASURED.
 */
uint64_t kernel_record_write(struct wire_writer *writer, struct object_table *objects,
                             const struct task_news *news);
