/* Opens one event for each target and CPU, with one ring a CPU, and merges the rings by time: a mapping
 * made on one CPU must be known before a sample taken on another. Records are read where they lie. */
#include "launcher/sampler/perf_source.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "launcher/perf/open.h"
#include "launcher/perf/ring.h"
#include "launcher/perf/throttle.h"
#include "launcher/sampler/perf_records.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    RING_MS = 100, /* how long a ring should take to fill */
    LEAST_RING_SAMPLES = 6,
    LEAST_RING_BYTES = 16 << 10,
    ALLOWED_RING_BYTES = 512 << 10, /* what any user may lock for each CPU */
    MOST_RING_BYTES = 32 << 20,
    MOST_BYTES_OF_ALL_RINGS = 128 << 20,
    LEAST_STACK_BYTES = 2 << 10,
    SAMPLE_OVERHEAD_BYTES = 512,
};

struct cpu_ring {
    VEC(int) fds; /* all write to the first one's ring */
    struct perf_ring ring;
    const struct perf_event_header *next; /* taken from the ring, and not yet delivered */
    uint64_t next_t;
    uint32_t cpu;
    bool unsampled; /* its kind of core lacks the event, so it has only the records of tasks and mappings */
    struct throttle throttle;
};

struct perf_source {
    struct collector *collector;
    const struct event *event;
    struct perf_event_attr attr;
    VEC(struct cpu_ring) rings;
    char cores[96]; /* the kinds that are sampled, if not all are */
    int epoll_fd;
    bool pausable, paused, with_cpu;
    uint32_t own_pid; /* once resuming has switched on this process's own event too; else 0 */
    uint64_t lost, longest_chain;
    bool (*admit)(void *context, const struct perf_event_header *record);
    void *admit_context;
};

struct perf_settings perf_settings_of(const struct run_options *options)
{
    uint32_t stack_bytes = (uint32_t)options->profile_stack_bytes;
    return (struct perf_settings){.rate_hz = run_options_profile_hz(options),
                                  .stack_bytes = stack_bytes ? stack_bytes : DEFAULT_STACK_BYTES};
}

static uint64_t kernel_setting(const char *path, uint64_t otherwise)
{
    char text[32];
    uint64_t value;
    return file_read_short(path, text, sizeof text) && text_to_u64(text, &value) && value ? value : otherwise;
}

static void describe_event(struct perf_event_attr *attr, const struct perf_settings *settings,
                           const struct counter_target *target, uint64_t rate_hz)
{
    *attr = settings->event->parts[0];
    attr->freq = rate_hz && !event_is_clock(attr);
    attr->sample_period = attr->freq ? rate_hz : rate_hz ? NS_PER_SECOND / rate_hz : settings->period;
    if (settings->event->as_precise_as_can_be)
        attr->precise_ip = MOST_PRECISE;
    attr->inherit = target->inherit != INHERIT_NONE;
    attr->disabled = 1;
    attr->enable_on_exec = target->from_exec;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_READ_LOST;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    perf_records_request(attr, settings->stack_bytes & ~UINT32_C(7), !settings->innermost_only);
}

/* It samples nothing, and only tells of tasks and mappings. */
static const struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};

/* What this user may not have, or the kernel lacks, is given up for all later events too. */
static int open_as(struct perf_source *source, const struct perf_event_attr *part,
                   struct counter_target target)
{
    struct perf_event_attr attr = source->attr;
    attr.type = part->type;
    attr.config = part->config;
    attr.config1 = part->config1;
    attr.config2 = part->config2;
    if (source->pausable && part != &dummy)
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 0;
    int fd = counter_open(source->event, &attr, target, -1);
    source->attr.exclude_kernel = source->attr.exclude_callchain_kernel = attr.exclude_kernel;
    source->attr.exclude_hv = attr.exclude_hv;
    if (fd >= 0)
        source->attr.read_format = attr.read_format;
    return fd;
}

/* Opens the part for the CPU's kind of core, and adds it to `sampled`. A core that lacks the event must still
 * tell of the forks and mappings that happen on it. */
static int open_event(struct perf_source *source, struct counter_target target, struct cpu_ring *ring,
                      unsigned *sampled)
{
    unsigned parts = event_parts_on(source->event, target.cpu);
    errno = ENOENT;
    if (parts && !ring->unsampled) {
        int part = __builtin_ctz(parts);
        int fd = open_as(source, &source->event->parts[part], target);
        if (fd >= 0) {
            *sampled |= 1U << part;
            return fd;
        }
    }
    /* A core that has the event but cannot sample is a failure, so that the clock can take the place of
     * cycles. */
    if (!source->event->core_kinds || (errno != ENOENT && errno != EINVAL))
        return -1;
    ring->unsampled = true;
    return open_as(source, &dummy, target);
}

static void close_events(struct perf_source *source)
{
    VEC_EACH (ring, &source->rings) {
        perf_ring_unmap(&ring->ring);
        VEC_EACH (fd, &ring->fds)
            close(*fd);
        VEC_FREE(&ring->fds);
    }
    VEC_FREE(&source->rings);
}

static bool open_events(struct perf_source *source, const struct counter_target *targets, size_t target_count)
{
    cpu_list cpus = {0};
    cpu_list_online(&cpus);
    int failure = 0;
    unsigned sampled = 0;
    bool partly = false;
    VEC_EACH (cpu, &cpus) {
        struct cpu_ring ring = {.cpu = (uint32_t)*cpu};
        for (const struct counter_target *target = targets; !failure && target < targets + target_count;
             target++) {
            if (target->cpu >= 0 && target->cpu != *cpu)
                continue;
            struct counter_target on_cpu = *target;
            on_cpu.cpu = *cpu;
            int fd = open_event(source, on_cpu, &ring, &sampled);
            if (fd >= 0 && source->pausable) {
                VEC_PUSH(&ring.fds, fd);
                fd = open_as(source, &dummy, on_cpu);
            }
            if (fd >= 0)
                VEC_PUSH(&ring.fds, fd);
            else if (errno != ESRCH)
                failure = errno;
        }
        partly |= ring.unsampled;
        if (ring.fds.count)
            VEC_PUSH(&source->rings, ring);
    }
    VEC_FREE(&cpus);
    if (partly)
        event_name_cores(source->event, sampled, source->cores, sizeof source->cores);
    errno = failure ? failure : partly ? ENOENT : ESRCH;
    return !failure && sampled;
}

/* Every CPU gets the same size, the largest that the allowance of locked memory leaves room for. */
static bool map_rings(struct perf_source *source, uint64_t rate_hz)
{
    size_t sample_bytes = source->attr.sample_stack_user + SAMPLE_OVERHEAD_BYTES;
    size_t bytes = MOST_RING_BYTES;
    size_t wanted = sample_bytes * (rate_hz > DEFAULT_RATE_HZ ? rate_hz : DEFAULT_RATE_HZ) * RING_MS / 1000;
    /* Samples that are taken by a count of events come in bursts. */
    if (!rate_hz && wanted < ALLOWED_RING_BYTES)
        wanted = ALLOWED_RING_BYTES;
    while (bytes / 2 >= wanted ||
           (bytes * source->rings.count > MOST_BYTES_OF_ALL_RINGS && bytes > ALLOWED_RING_BYTES))
        bytes /= 2;
    for (; bytes >= LEAST_RING_BYTES && bytes >= LEAST_RING_SAMPLES * sample_bytes; bytes /= 2) {
        bool mapped = true;
        VEC_EACH (ring, &source->rings)
            mapped = mapped && perf_ring_map(&ring->ring, ring->fds.items[0], bytes, bytes);
        if (mapped)
            return true;
        VEC_EACH (ring, &source->rings)
            perf_ring_unmap(&ring->ring);
    }
    return false;
}

static bool open_rings(struct perf_source *source, const struct counter_target *targets, size_t target_count,
                       uint64_t rate_hz, struct error *err)
{
    for (;; source->attr.sample_stack_user = source->attr.sample_stack_user / 16 * 8) {
        if (!open_events(source, targets, target_count)) {
            int cause = errno;
            *err = perf_open_failure(&source->attr, targets[0].is_cgroup ? -1 : targets[0].pid, cause);
            errno = cause;
            return false;
        }
        if (map_rings(source, rate_hz))
            return true;
        close_events(source);
        errno = ENOMEM;
        if (source->attr.sample_stack_user <= LEAST_STACK_BYTES)
            return fail(err, "no locked memory is left for rings of samples; raise 'ulimit -l'");
    }
}

static bool start(struct perf_source *source, struct error *err)
{
    /* Edge-triggered, because the event of a thread that has ended is readable for ever. */
    struct epoll_event wake = {.events = EPOLLIN | EPOLLET};
    source->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    VEC_EACH (ring, &source->rings) {
        if (source->epoll_fd < 0 ||
            epoll_ctl(source->epoll_fd, EPOLL_CTL_ADD, ring->fds.items[0], &wake) != 0)
            return fail(err, "cannot wait for samples: %s", strerror(errno));
        VEC_EACH (fd, &ring->fds)
            if ((fd != ring->fds.items && ioctl(*fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds.items[0]) != 0) ||
                (!source->attr.enable_on_exec && ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
                return fail(err, "cannot start sampling: %s", strerror(errno));
    }
    return true;
}

static void write_header(struct perf_source *source, const struct perf_settings *settings, uint64_t rate_hz)
{
    const struct perf_event_attr *attr = &source->attr;
    if (rate_hz < settings->rate_hz)
        collector_note(source->collector,
                       "kernel.perf_event_max_sample_rate lowered the rate to %" PRIu64 " Hz", rate_hz);
    if (attr->exclude_kernel && !settings->event->parts[0].exclude_kernel)
        collector_note(source->collector, "time in the kernel is not sampled; that needs root, or "
                                          "'sysctl kernel.perf_event_paranoid=1'");
    if (*source->cores)
        collector_note(source->collector, "only %s has this event, so time on the other cores is not sampled",
                       source->cores);
    if (attr->sample_stack_user + sizeof(uint64_t) <= settings->stack_bytes)
        collector_note(source->collector,
                       "only %s of each stack is copied, for want of locked memory; raise 'ulimit -l'",
                       human_bytes(attr->sample_stack_user).text);
    collector_begin(source->collector, &(struct profile_header){
                                           .event = settings->event->name,
                                           .source = "perf",
                                           .unit = event_is_clock(attr) ? WEIGHT_NS : WEIGHT_EVENTS,
                                           .kernel = !attr->exclude_kernel,
                                           .rate_hz = settings->rate_hz,
                                           .period = attr->freq ? 0 : attr->sample_period,
                                           .stack_bytes = attr->sample_stack_user,
                                       });
}

static void release(struct perf_source *source)
{
    int cause = errno;
    close_events(source);
    if (source->epoll_fd >= 0)
        close(source->epoll_fd);
    free(source);
    errno = cause;
}

struct perf_source *perf_source_open(struct collector *collector, const struct perf_settings *settings,
                                     const struct counter_target *targets, size_t target_count,
                                     struct error *err)
{
    if (settings->event->part_count == 0) {
        errno = ENOENT;
        error_set(err, "%s", settings->event->reason);
        return NULL;
    }
    struct perf_source *source = xcalloc(1, sizeof *source);
    *source = (struct perf_source){.collector = collector, .event = settings->event, .epoll_fd = -1};
    source->pausable = settings->pausable && target_count == 1 && event_is_clock(settings->event->parts);
    source->with_cpu = settings->with_cpu;
    source->admit = settings->admit;
    source->admit_context = settings->admit_context;
    source->longest_chain = kernel_setting("/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
    uint64_t most_hz = kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate", UINT64_MAX);
    uint64_t rate_hz = settings->rate_hz < most_hz ? settings->rate_hz : most_hz;
    describe_event(&source->attr, settings, targets, rate_hz);
    if (!open_rings(source, targets, target_count, rate_hz, err) || !start(source, err)) {
        release(source);
        return NULL;
    }
    write_header(source, settings, rate_hz);
    return source;
}

int perf_source_fd(const struct perf_source *source)
{
    return source->epoll_fd;
}

bool perf_source_pause(struct perf_source *source, bool paused)
{
    if (!source->pausable || paused == source->paused)
        return source->paused;
    VEC_EACH (ring, &source->rings)
        ioctl(ring->fds.items[0], paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
    source->own_pid = (uint32_t)getpid();
    return source->paused = paused;
}

static bool is_admitted(const struct perf_source *source, const struct perf_event_header *record)
{
    if (source->own_pid && record->type == PERF_RECORD_SAMPLE &&
        *(const uint32_t *)(record + 1) == source->own_pid)
        return false;
    return !source->admit || source->admit(source->admit_context, record);
}

static void advance(struct cpu_ring *ring)
{
    ring->next = perf_ring_next(&ring->ring);
    ring->next_t = ring->next ? perf_record_time(ring->next) : UINT64_MAX;
}

/* Whatever led up to a record older than `until` is in the rings already. A newer record may depend on
 * one that has yet to reach a ring that was found empty, so it waits for the next time. */
static void deliver_until(struct perf_source *source, uint64_t until)
{
    VEC_EACH (ring, &source->rings)
        if (!ring->next)
            advance(ring);
    for (;;) {
        struct cpu_ring *oldest = source->rings.items;
        VEC_EACH (ring, &source->rings)
            oldest = ring->next_t < oldest->next_t ? ring : oldest;
        if (oldest->next_t >= until)
            return;
        throttle_note(&oldest->throttle, oldest->next->type, oldest->next_t);
        if (is_admitted(source, oldest->next))
            source->lost += perf_record_deliver(&source->attr, source->longest_chain, oldest->next,
                                                source->with_cpu ? oldest->cpu + 1 : 0, source->collector);
        advance(oldest);
    }
}

void perf_source_catch_up(struct perf_source *source, uint64_t t)
{
    deliver_until(source, t);
}

void perf_source_drain(struct perf_source *source, uint64_t t)
{
    struct epoll_event ready[64];
    epoll_wait(source->epoll_fd, ready, COUNT_OF(ready), 0);
    deliver_until(source, t);
    collector_tick(source->collector);
}

void perf_source_close(struct perf_source *source)
{
    if (!source)
        return;
    uint64_t lost = 0, running_ns = 0, throttled_ns = 0;
    VEC_EACH (ring, &source->rings) {
        VEC_EACH (fd, &ring->fds) {
            struct {
                uint64_t count, running_ns, lost; /* an old kernel leaves out the last */
            } totals = {0};
            ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
            (void)!read(*fd, &totals, sizeof totals);
            lost += totals.lost;
            running_ns += ring->unsampled ? 0 : totals.running_ns;
        }
    }
    deliver_until(source, UINT64_MAX);
    VEC_EACH (ring, &source->rings)
        throttled_ns += ring->throttle.total_ns;
    collector_count_time(source->collector, event_is_clock(&source->attr) ? UNMEASURED : running_ns,
                         throttled_ns);
    collector_count_lost(source->collector, lost > source->lost ? lost : source->lost);
    release(source);
}
