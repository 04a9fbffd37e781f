/* The least of a .NET profiler: it hears of collections and of the suspensions for them, and of nothing
 * else, so the collector and the JIT work as they do without it. */
#pragma once

#include "preload/runtimes/support/tally.h"

#include <stdbool.h>

struct clr_profile {
    bool active;
    _Atomic uint64_t collections;
    struct pauses pauses;
    _Atomic uint64_t peak_heap_bytes; /* at the start of a collection */
};

extern struct clr_profile clr_profile;

/* Call these around the runtime's start, which reads their variables once; the program never sees them.
 * The offer is not made if the user has a profiler of their own. */
void clr_profiler_offer(void (*after_pause)(void));
void clr_profiler_withdraw(void);
