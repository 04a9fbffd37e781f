/* Pairs the kernel's throttle records. */
#include "launcher/perf/throttle.h"

#include <linux/perf_event.h>
#include <sys/param.h>
#include <time.h>

void throttle_note(struct throttle *throttle, uint32_t record_type, uint64_t t)
{
    if (record_type != PERF_RECORD_THROTTLE && record_type != PERF_RECORD_UNTHROTTLE)
        return;
    /* A pause ends at the next tick. If it seems longer, the task was off the CPU, and missed nothing there.
     */
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    if (throttle->since_t)
        throttle->total_ns += MIN(t - throttle->since_t, (uint64_t)tick.tv_nsec);
    throttle->since_t = record_type == PERF_RECORD_THROTTLE ? t : 0;
}
