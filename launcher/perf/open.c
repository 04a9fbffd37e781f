/* Opens perf events and explains why one would not open. */
#include "launcher/perf/open.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "launcher/perf/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    struct perf_event_attr sized = *attr;
    sized.size = sizeof sized;
    return (int)syscall(SYS_perf_event_open, &sized, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
}

uint64_t perf_read_lost(int fd)
{
    uint64_t count_and_lost[2];
    return read(fd, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost ? count_and_lost[1] : 0;
}

/* The file's first line is "monotonic SECONDS NANOSECONDS". */
static int64_t namespace_offset_ns(void)
{
    char text[128];
    file_read_short("/proc/self/timens_offsets", text, sizeof text);
    char *at = text + strcspn(text, " ");
    int64_t seconds = strtoll(at, &at, 10);
    return seconds * (int64_t)NS_PER_SECOND + strtoll(at, NULL, 10);
}

uint64_t perf_time_to_own(uint64_t machine_t)
{
    static int64_t offset_ns = INT64_MIN;
    if (offset_ns == INT64_MIN)
        offset_ns = namespace_offset_ns();
    return machine_t + (uint64_t)offset_ns;
}

/* INT_MIN if the kernel has no perf events. */
static int perf_paranoia(void)
{
    char text[16];
    if (!file_read_short("/proc/sys/kernel/perf_event_paranoid", text, sizeof text))
        return INT_MIN;
    return (int)strtol(text, NULL, 10);
}

static void explain_refusal(const struct perf_event_attr *attr, pid_t pid, int error_number,
                            struct error *why)
{
    int needed = pid == -1 ? 0 : attr->exclude_kernel ? 2 : 1;
    int paranoia = perf_paranoia();
    /* The kernel's own check gives EACCES; the filters of container engines give EPERM or ENOSYS. */
    if (prctl(PR_GET_SECCOMP) > 0 && (error_number != EACCES || paranoia <= needed))
        error_set(why, "perf_event_open is denied by a seccomp filter, as in most containers; "
                       "with Docker, add --cap-add PERFMON");
    else if (paranoia == INT_MIN)
        error_set(why, "this kernel has no perf events (CONFIG_PERF_EVENTS)");
    else if (paranoia > needed)
        error_set(
            why, "%s is not allowed to this user; it needs root, or 'sysctl kernel.perf_event_paranoid=%d'",
            (const char *[]){"counting whole CPUs", "counting in the kernel", "perf_event_open"}[needed],
            needed);
    else
        error_set(why, "perf_event_open is denied: %s", strerror(error_number));
}

struct error perf_open_failure(const struct perf_event_attr *attr, pid_t pid, int error_number)
{
    struct error why;
    if (error_number == EACCES || error_number == EPERM || error_number == ENOSYS)
        explain_refusal(attr, pid, error_number, &why);
    else if (error_number == EMFILE || error_number == ENFILE)
        error_set(&why, "no file descriptors were left; raise 'ulimit -n'");
    else if (error_number == ESRCH)
        error_set(&why, "the process ended before its counters were armed");
    else if (event_is_of_any_core(attr) && !sysfs_has_core_pmu(SYSFS_ROOT))
        error_set(&why, "this machine exposes no hardware counters");
    else if (error_number == ENOENT || error_number == EOPNOTSUPP || error_number == ENODEV)
        error_set(&why, "this machine cannot %s it", attr->sample_period ? "sample" : "count");
    else if (error_number == EBUSY)
        error_set(&why, "another program has its PMU to itself");
    else if (error_number == EINVAL)
        error_set(&why, "the kernel refused it: it may not count single processes, or not fit its group");
    else
        error_set(&why, "perf_event_open failed: %s", strerror(error_number));
    return why;
}
