/* Shares the timer's signal with the C library, which owns it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* glibc and musl keep this signal for themselves. Through them a program can neither block it, wait for it,
 * nor set its action, so it never sees a tick, and a thread that blocks all signals is still sampled. */
enum { TIMER_SIGNAL = 33 };

/* From now on `on_tick` gets the timers' signals, with all others blocked, and whatever had the signal
 * before gets the rest. It may be called again, after the C library has set its own action. */
bool timer_signal_take(void (*on_tick)(ucontext_t *context, bool by_fast_clock));

bool timer_signal_is_taken(void);

/* rt_sigprocmask, for a program that calls it through `syscall`. Like the C library's own functions, it
 * leaves the timer's signal unblocked. */
long timer_signal_set_mask(int how, const uint64_t *set, uint64_t *old, size_t size);
