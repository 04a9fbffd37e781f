/* Opens and reads sets of counters. */
#include "launcher/perf/counters.h"

#include "common/base/text.h"
#include "launcher/perf/open.h"

#include <errno.h>
#include <unistd.h>

struct open_event {
    int fds[EVENT_MAX_PARTS];
    struct perf_event_attr attrs[EVENT_MAX_PARTS];
    int leader_fds[EVENT_MAX_PARTS]; /* a part's own, if it leads its group */
    unsigned opened;                 /* a bit for each part */
    bool user_only;
    char *reason;
};

struct counter_set {
    const event_list *events;
    int cpu;
    struct open_event open[];
};

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* Counted in user space alone, these would read 0. */
static bool happens_in_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT || is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES);
}

int counter_open(const struct event *event, struct perf_event_attr *attr, struct counter_target target,
                 int group_fd)
{
    bool user_space_will_do =
        !event->has_privilege_modifier && (attr->sample_period || !happens_in_kernel(attr));
    for (;;) {
        int fd =
            perf_open(attr, target.pid, target.cpu, group_fd, target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
        if (fd >= 0)
            return fd;
        if ((errno == EINVAL || errno == E2BIG) && attr->read_format & PERF_READ_LOST)
            attr->read_format &= ~(uint64_t)PERF_READ_LOST;
        else if (errno == EACCES && !attr->exclude_kernel && user_space_will_do)
            /* Newer kernels refuse such a user kernel frames, even of user-space samples. */
            attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
        else if ((errno == EINVAL || errno == EOPNOTSUPP) && attr->precise_ip && event->as_precise_as_can_be)
            attr->precise_ip--;
        else if (errno == EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
            /* Apple's PMU cannot count in guests, and wants to be told not to. Others refuse to be told. */
            attr->exclude_guest = 1;
        else
            return -1;
    }
}

/* A group cannot span kinds of core, and an event of no core that joined one would count only on that kind.
 * So each kind has a group of its own. */
static int find_leader(const struct counter_set *set, size_t index, size_t part)
{
    const struct event *events = set->events->items;
    const char *kind = events[index].core_kinds ? events[index].pmus[part].core_kind : NULL;
    while (events[index].follows_in_group) {
        const struct open_event *open = &set->open[--index];
        for (size_t other = 0; other < events[index].part_count; other++) {
            const char *its_kind = events[index].core_kinds ? events[index].pmus[other].core_kind : NULL;
            bool same_pmu = kind && its_kind ? text_equal(kind, its_kind) : kind == its_kind && other == part;
            if (open->opened >> other & 1 && same_pmu)
                return open->leader_fds[other];
        }
    }
    return -1;
}

/* Returns false with errno set. */
static bool open_part(struct counter_set *set, size_t index, size_t part, struct counter_target target)
{
    const struct event *event = &set->events->items[index];
    struct open_event *open = &set->open[index];
    struct perf_event_attr *attr = &open->attrs[part];
    *attr = event->parts[part];
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    /* Precision is a sample's, and x86 refuses it of a counter. */
    attr->precise_ip = 0;
    attr->inherit = target.inherit != INHERIT_NONE;
    attr->inherit_thread = target.inherit == INHERIT_THREADS;
    attr->disabled = attr->enable_on_exec = target.from_exec;
    int leader_fd = find_leader(set, index, part);
    open->fds[part] = counter_open(event, attr, target, leader_fd);
    open->user_only |= attr->exclude_kernel != event->parts[part].exclude_kernel && !event_is_clock(attr);
    if (open->fds[part] < 0)
        return false;
    open->leader_fds[part] = leader_fd < 0 ? open->fds[part] : leader_fd;
    open->opened |= 1U << part;
    return true;
}

static char *explain(const struct perf_event_attr *attr, struct counter_target target, int error_number)
{
    if (error_number == EINVAL && attr->inherit_thread && attr->type == PERF_TYPE_SOFTWARE)
        return xstrdup("counting one process's threads needs Linux 5.13");
    return xstrdup(perf_open_failure(attr, target.is_cgroup ? -1 : target.pid, error_number).message);
}

static void open_event(struct counter_set *set, size_t index, struct counter_target target)
{
    const struct event *event = &set->events->items[index];
    struct open_event *open = &set->open[index];
    unsigned wanted = event_parts_on(event, target.cpu);
    if (!wanted)
        open->reason = xstrdup(event->reason ? event->reason : "its PMU serves none of these CPUs");
    for (size_t part = 0; part < event->part_count; part++)
        if (wanted >> part & 1 && !open_part(set, index, part, target) && !open->reason)
            open->reason = explain(&open->attrs[part], target, errno);
    /* What some kinds of core count is still of use, and its reading says which they are. */
    if (event->core_kinds && open->opened) {
        free(open->reason);
        open->reason = NULL;
    }
}

struct counter_set *counter_set_open(const event_list *events, struct counter_target target)
{
    struct counter_set *set = xcalloc(1, sizeof *set + events->count * sizeof *set->open);
    set->events = events;
    set->cpu = target.cpu;
    for (size_t i = 0; i < events->count; i++)
        open_event(set, i, target);
    return set;
}

void counter_set_close(struct counter_set *set)
{
    for (size_t i = 0; set && i < set->events->count; i++) {
        for (size_t part = 0; part < EVENT_MAX_PARTS; part++)
            if (set->open[i].opened >> part & 1)
                close(set->open[i].fds[part]);
        free(set->open[i].reason);
    }
    free(set);
}

struct reading counter_set_scope(const struct counter_set *set, size_t index)
{
    const struct event *event = &set->events->items[index];
    const struct open_event *open = &set->open[index];
    struct reading reading = {
        .user_only = open->user_only, .reason = open->reason, .scale = event->scale, .unit = event->unit};
    if (set->cpu < 0)
        event_name_cores(event, open->opened, reading.cores, sizeof reading.cores);
    return reading;
}

struct reading counter_set_read(const struct counter_set *set, size_t index)
{
    const struct open_event *open = &set->open[index];
    struct reading reading = counter_set_scope(set, index);
    for (size_t part = 0; part < EVENT_MAX_PARTS && !reading.reason; part++) {
        uint64_t values[3];
        if (!(open->opened >> part & 1))
            continue;
        if (read(open->fds[part], values, sizeof values) == sizeof values)
            reading_add_part(&reading, values[0], values[1], values[2]);
        else
            reading.reason = "the kernel could not keep it on a counter";
    }
    return reading;
}

const struct perf_event_attr *counter_set_attr(const struct counter_set *set, size_t index, size_t part,
                                               int *group)
{
    const struct open_event *open = &set->open[index];
    *group = open->leader_fds[part];
    return !open->reason && open->opened >> part & 1 ? &open->attrs[part] : NULL;
}

void counter_set_pack(const struct counter_set *set, struct packer *p)
{
    pack_map(p, "values");
    for (size_t i = 0; i < set->events->count; i++) {
        struct reading reading = counter_set_read(set, i);
        pack_reading(p, set->events->items[i].name, &reading);
    }
    pack_close(p);
}

bool counter_try(const char *name, struct error *scope_or_reason)
{
    event_list events = {0};
    bool ok = events_parse(name, SYSFS_ROOT, &events, scope_or_reason);
    if (ok) {
        /* The PMU of a package counts no single task. */
        const struct event_pmu *pmu = events.items[0].pmus;
        bool of_package = pmu->cpus.count && !pmu->core_kind;
        struct counter_set *set = counter_set_open(
            &events, of_package ? (struct counter_target){.pid = -1, .cpu = pmu->cpus.items[0]}
                                : (struct counter_target){.cpu = -1, .from_exec = true});
        struct reading scope = counter_set_scope(set, 0);
        error_set(scope_or_reason, "%s%s%s%s%s", scope.user_only ? " in user space" : "",
                  *scope.cores ? " on " : "", scope.cores, *scope.cores ? " only" : "",
                  of_package ? " for whole CPUs, as with 'start -a'" : "");
        ok = !scope.reason || fail(scope_or_reason, "%s", scope.reason);
        counter_set_close(set);
    }
    events_free(&events);
    return ok;
}
