/* The sampler inside the process: a CPU-time timer in each thread. */
#pragma once

#include "preload/system.h"

#define TRACED_REASON "timers leave out a traced process, since each tick would stop it for its tracer"

/* Arms the calling thread, and all that it starts, if the launcher asked for timers. It is called when
 * a program starts, and in the child of a fork, which inherits no timer. */
void timer_start_process(void);

/* Before the process executes another program. */
void timer_before_exec(void);

/* At exit. */
void timer_end_process(void);

/* Deletes every timer for good, and records why. */
void timer_stop(const char *reason);

/* The lowest of the sampler's mappings that ends after `address`; empty if there is none. */
struct address_range timer_next_range(uintptr_t address);
