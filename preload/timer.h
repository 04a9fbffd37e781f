/* The sampler for where perf_event_open is denied: a CPU-time timer in each thread. */
#pragma once

/* Arms the calling thread, and all that it starts, if the launcher asked for timers. It is called when
 * a program starts, and in the child of a fork, which inherits no timer. */
void timer_start_process(void);
