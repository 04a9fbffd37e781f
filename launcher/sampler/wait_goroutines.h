/* Finds where a Go program's goroutines wait, which no thread's stack shows. */
#pragma once

#include "launcher/sampler/wait_sites.h"

/* Looks at the goroutines of a process whose list is known, and adds `ns` to the waits of each that waits for
 * a lock. If the process `is_asleep`, it adds them also to the one that seems to hold it up. `random` is the
 * state of nrand48. */
void wait_goroutines_look(struct wait_sites *sites, struct watched_process *process, bool is_asleep,
                          uint64_t t, uint64_t ns, unsigned short random[3]);
