/* Shares the timer's signal with the C library, which owns it. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

/* From now on `on_tick` gets the timers' signals, with all others blocked, and whatever had the signal
 * before gets the rest. It may be called again, after the C library has set its own action. */
bool timer_signal_take(void (*on_tick)(ucontext_t *context, bool by_fast_clock));

bool timer_signal_is_taken(void);
