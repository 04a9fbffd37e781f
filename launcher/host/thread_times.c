/* The file's three numbers are those of Documentation/scheduler/sched-stats.rst. */
#include "launcher/host/thread_times.h"

#include "common/base/file.h"

#include <stdlib.h>
#include <unistd.h>

bool thread_times_parse(const char *text, struct thread_times *times)
{
    char *at;
    times->running_ns = strtoull(text, &at, 10);
    times->ready_ns = strtoull(at, &at, 10);
    times->turns = strtoull(at, &at, 10);
    return at != text;
}

bool thread_times_read(pid_t pid, pid_t tid, struct thread_times *times)
{
    char path[64], text[80];
    snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", pid, tid);
    return file_read_short(path, text, sizeof text) && thread_times_parse(text, times);
}

const char *thread_times_missing(void)
{
    struct thread_times own;
    if (!thread_times_read(getpid(), getpid(), &own))
        return "there is no /proc/PID/schedstat; it needs /proc, and a kernel with CONFIG_SCHED_INFO";
    return own.turns ? NULL : "the kernel's scheduler statistics are off; 'sysctl kernel.sched_schedstats=1'";
}
