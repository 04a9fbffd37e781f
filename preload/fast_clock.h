/* A CPU-time timer fires only on the kernel's tick. For a higher rate, a perf event of the thread's own sends
 * the same signal. It counts in user space alone, so it never interrupts a system call, and the timer's ticks
 * are left to stand for the kernel's time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct fast_clock {
    void *_Atomic page; /* keeps the event open with no descriptor; NULL while there is none */
    uint64_t period_ns;
    int64_t kernel_ns; /* the ticks that had fallen in the kernel when it last looked */
};

/* For the calling thread. Where it cannot be had, the timer is all there is. */
void fast_clock_start(struct fast_clock *clock, int tid, int signal, uint64_t period_ns);
void fast_clock_stop(struct fast_clock *clock);

/* How much of the CPU time that no sample stands for yet belongs to this moment. */
uint64_t fast_clock_weigh(struct fast_clock *clock, bool is_its_tick, uint64_t unsampled_ns);
