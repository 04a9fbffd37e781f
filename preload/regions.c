/* Times regions and counts events in them. Each thread has a stack of the regions that it has begun;
 * the sums go straight into the run's shared memory. */
#include "preload/regions.h"

#include "preload/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

enum { DEEPEST = 64, THREADS = 4096, HIGH_FD = 512, FIRST_STAYS = 16 };

struct counters {
    uint64_t number;  /* the same in all of a thread's stays that share these descriptors */
    uint64_t threads; /* what count_threads gave before they were opened */
    struct {
        int fd;
        uint64_t id;
    } of[CHANNEL_REGION_EVENTS];
};

struct count {
    uint64_t raw, enabled_ns, running_ns;
};

struct stay {
    struct channel_region *region;
    uint64_t begin_t;
    struct counters counters;
    struct count at_begin[CHANNEL_REGION_EVENTS];
};

struct stack {
    _Atomic bool taken;
    unsigned depth;
    bool has_nested;
    uint64_t counters_opened;
    struct stay stays[DEEPEST];
};

/* A thread holds a stack only while it is in a region, so nothing is left when it ends. */
static _Atomic(void *) stacks; /* THREADS slots, mapped on first use like the stacks in them */
static __thread __attribute__((tls_model("initial-exec"))) struct stack *own_stack;

static uint64_t now_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static struct channel_region *find_region(struct channel_memory *shared, const char *name)
{
    size_t length = strlen(name);
    uint64_t hash = channel_hash(name, length) | 1;
    for (size_t probe = 0; probe < CHANNEL_REGIONS; probe++) {
        struct channel_region *region = &shared->regions[(hash / 2 + probe) % CHANNEL_REGIONS];
        uint64_t held = atomic_load(&region->hash);
        if (held == 0 && atomic_compare_exchange_strong(&region->hash, &held, hash)) {
            memcpy(region->name, name, length < sizeof region->name ? length : sizeof region->name - 1);
            region->first_t = now_ns();
            shared->regions_used = true;
            return region;
        }
        if (held == hash)
            return region;
    }
    return NULL;
}

/* What the slot points to, mapped now if no thread has done so yet. */
static void *map_once(_Atomic(void *) *slot, size_t size)
{
    void *held = *slot;
    void *fresh = held ? NULL : system_map(size);
    if (!fresh || atomic_compare_exchange_strong(slot, &held, fresh))
        return fresh ? fresh : held;
    system_unmap(fresh, size);
    return held;
}

static struct stack *take_stack(void)
{
    _Atomic(void *) *slots = map_once(&stacks, THREADS * sizeof *slots);
    /* The variable's address differs between threads, so they start their searches apart. */
    size_t start = (uintptr_t)&own_stack * 0x9e3779b97f4a7c15U >> 58;
    for (size_t probe = 0; slots && probe < THREADS; probe++) {
        struct stack *stack = map_once(&slots[(start + probe) % THREADS], sizeof *stack);
        if (!stack || !atomic_exchange(&stack->taken, true))
            return stack;
    }
    return NULL;
}

static size_t event_count(void)
{
    return shim.settings.region_event_count <= CHANNEL_REGION_EVENTS ? shim.settings.region_event_count : 0;
}

/* A number that grows with the process's threads, or 0. */
static uint64_t count_threads(void)
{
    struct stat info = {0};
    return SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &info, 0) == 0 ? info.st_nlink : 0;
}

static bool has_children(void)
{
    siginfo_t info;
    return SYSTEM_CALL(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) != -ECHILD;
}

/* The descriptors are moved out of the way, so that the program's own get the numbers they would have. */
static void open_counters(const struct channel_memory *shared, struct counters *counters)
{
    for (size_t i = 0; i < event_count(); i++) {
        struct perf_event_attr attr = shared->region_events[i];
        size_t leader = shared->region_leaders[i];
        long low = SYSTEM_CALL(SYS_perf_event_open, &attr, 0, -1, leader < i ? counters->of[leader].fd : -1,
                               PERF_FLAG_FD_CLOEXEC);
        counters->of[i].fd = low < 0 ? -1 : (int)SYSTEM_CALL(SYS_fcntl, low, F_DUPFD_CLOEXEC, HIGH_FD);
        SYSTEM_CALL(SYS_ioctl, low, PERF_EVENT_IOC_ID, &counters->of[i].id);
        SYSTEM_CALL(SYS_close, low);
    }
}

/* The program may have closed a counter, and opened something else under its number. */
static bool still_counter(const struct counters *counters, size_t i)
{
    uint64_t id = 0;
    return SYSTEM_CALL(SYS_ioctl, counters->of[i].fd, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counters->of[i].id;
}

static bool read_counter(const struct counters *counters, size_t i, struct count *count)
{
    return SYSTEM_CALL(SYS_read, counters->of[i].fd, count, sizeof *count) == sizeof *count;
}

static void close_counters(const struct counters *counters)
{
    for (size_t i = 0; i < event_count(); i++)
        if (still_counter(counters, i))
            SYSTEM_CALL(SYS_close, counters->of[i].fd);
}

/* Hardware counters are few, so a nested region reads those of the one around it. It opens its own only if
 * they may also be counting a thread or process that began before it did. */
static void begin_counting(const struct channel_memory *shared, struct stack *stack, struct stay *stay)
{
    const struct counters *outer = stay > stack->stays ? &stay[-1].counters : NULL;
    stack->has_nested |= outer != NULL;
    /* Counting threads takes microseconds, which are wasted on a program that does not nest its regions. */
    uint64_t threads = stack->has_nested || stack->counters_opened < FIRST_STAYS ? count_threads() : 0;
    bool shares = outer && threads && threads == outer->threads && !has_children() && still_counter(outer, 0);
    if (shares) {
        stay->counters = *outer;
    } else {
        stay->counters.number = ++stack->counters_opened;
        stay->counters.threads = threads;
        open_counters(shared, &stay->counters);
    }
    for (size_t i = 0; i < event_count(); i++)
        if ((shares && !still_counter(&stay->counters, i)) ||
            !read_counter(&stay->counters, i, &stay->at_begin[i]))
            stay->region->events[i].failures++;
}

static void end_counting(const struct stack *stack, const struct stay *stay)
{
    bool is_ours[CHANNEL_REGION_EVENTS];
    size_t events = event_count();
    for (size_t i = 0; i < events; i++) {
        struct count now = stay->at_begin[i];
        is_ours[i] = still_counter(&stay->counters, i);
        if (!is_ours[i] || !read_counter(&stay->counters, i, &now))
            stay->region->events[i].failures++;
        stay->region->events[i].raw += now.raw - stay->at_begin[i].raw;
        stay->region->events[i].enabled_ns += now.enabled_ns - stay->at_begin[i].enabled_ns;
        stay->region->events[i].running_ns += now.running_ns - stay->at_begin[i].running_ns;
    }
    for (const struct stay *other = stack->stays; other < stack->stays + stack->depth; other++)
        if (other != stay && other->counters.number == stay->counters.number)
            return;
    for (size_t i = 0; i < events; i++)
        if (is_ours[i])
            SYSTEM_CALL(SYS_close, stay->counters.of[i].fd);
}

static void send_span(const struct stay *stay, const char *name, uint64_t end_t)
{
    if (!shim_has_room()) {
        stay->region->spans_lost++;
        return;
    }
    struct shim_record record;
    struct packer *p = shim_begin_for(&record, "region_span", shim.global_pid, stay->begin_t);
    pack_u64(p, "tid", (uint64_t)SYSTEM_CALL(SYS_gettid));
    pack_string(p, "name", name);
    pack_u64(p, "end_t", end_t);
    shim_send(&record);
}

static bool begin(const struct channel_memory *shared, struct channel_region *region)
{
    struct stack *stack = own_stack ? own_stack : (own_stack = take_stack());
    if (!stack || stack->depth == DEEPEST)
        return false;
    struct stay *stay = &stack->stays[stack->depth++];
    stay->region = region;
    region->unmatched++;
    if (event_count())
        begin_counting(shared, stack, stay);
    stay->begin_t = now_ns();
    return true;
}

/* Regions may overlap, so the one that ends need not be the innermost. */
static void end(struct channel_region *region, const char *name, uint64_t end_t)
{
    struct stack *stack = own_stack;
    unsigned at = stack ? stack->depth : 0;
    while (at && stack->stays[at - 1].region != region)
        at--;
    if (!at) {
        region->unmatched++;
        return;
    }
    struct stay *stay = &stack->stays[at - 1];
    end_counting(stack, stay);
    region->wall_ns += end_t - stay->begin_t;
    region->count++;
    region->unmatched--;
    if (shim.settings.profile_hz)
        send_span(stay, name, end_t);
    memmove(stay, stay + 1, (stack->depth - at) * sizeof *stay);
    if (--stack->depth == 0) {
        own_stack = NULL;
        stack->taken = false;
    }
}

EXPORTED void assay_shim_region_mark(const char *name, int begins)
{
    struct channel_memory *shared = shim.shared;
    if (!shared || !shim.selected || !name)
        return;
    uint64_t end_t = begins ? 0 : now_ns();
    struct channel_region *region = find_region(shared, name);
    if (region && !begins)
        end(region, name, end_t);
    else if (!region || !begin(shared, region))
        shared->regions_refused++;
}

void regions_forked(void)
{
    while (own_stack && own_stack->depth)
        close_counters(&own_stack->stays[--own_stack->depth].counters);
}
