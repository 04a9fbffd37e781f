/* The event has no ring: all that it does is to signal its owner. */
#include "preload/fast_clock.h"

#include "preload/system.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

/* The kernel rounds it up to a page. */
enum { MAPPED_BYTES = 1 };
/* Signals that came faster than a handler can return would pile up. */
enum { SHORTEST_PERIOD_NS = 200000 };
/* The calling thread's CPU clocks that advance by ticks: all of them, and those that fell in user space. */
enum { CLOCK_ALL_TICKS = -4, CLOCK_USER_TICKS = -3 };

static uint64_t read_clock(int id)
{
    struct timespec now = {0};
    SYSTEM_CALL(SYS_clock_gettime, id, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* A tick between the two readings makes it less, never more. */
static int64_t kernel_ticks_ns(void)
{
    uint64_t all_ns = read_clock(CLOCK_ALL_TICKS);
    return (int64_t)(all_ns - read_clock(CLOCK_USER_TICKS));
}

void fast_clock_start(struct fast_clock *clock, int tid, int signal, uint64_t period_ns)
{
    period_ns = period_ns < SHORTEST_PERIOD_NS ? SHORTEST_PERIOD_NS : period_ns;
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = period_ns,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    long fd = SYSTEM_CALL(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return;
    clock->period_ns = period_ns;
    clock->kernel_ns = kernel_ticks_ns();
    long page = SYSTEM_CALL(SYS_mmap, NULL, MAPPED_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    clock->page = page < 0 ? NULL : (void *)page;
    if (page >= 0 &&
        (SYSTEM_CALL(SYS_fcntl, fd, F_SETSIG, signal) != 0 ||
         SYSTEM_CALL(SYS_fcntl, fd, F_SETOWN_EX, (&(struct f_owner_ex){F_OWNER_TID, tid})) != 0 ||
         SYSTEM_CALL(SYS_fcntl, fd, F_SETFL, O_ASYNC) != 0))
        fast_clock_stop(clock);
    SYSTEM_CALL(SYS_close, fd);
}

void fast_clock_stop(struct fast_clock *clock)
{
    void *page = atomic_exchange(&clock->page, NULL);
    if (page)
        system_unmap(page, MAPPED_BYTES);
}

/* The event's ticks that fell in the kernel were dropped, and a timer's tick that fell there takes their
 * time. On average half a period has passed since the event's last. */
uint64_t fast_clock_weigh(struct fast_clock *clock, bool is_its_tick, uint64_t unsampled_ns)
{
    if (!clock->page)
        return unsampled_ns;
    if (is_its_tick)
        return unsampled_ns < clock->period_ns ? unsampled_ns : clock->period_ns;
    int64_t kernel_ns = kernel_ticks_ns();
    if (kernel_ns <= clock->kernel_ns)
        return 0;
    clock->kernel_ns = kernel_ns;
    return unsampled_ns > clock->period_ns ? unsampled_ns - clock->period_ns / 2 : 0;
}
