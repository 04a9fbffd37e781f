/* The scheduler's account of a thread, from /proc/PID/task/TID/schedstat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Exact while the thread is blocked or has ended. Otherwise they lack its present turn, or its wait for one.
 */
struct thread_times {
    uint64_t running_ns, ready_ns;
    uint64_t turns; /* on a CPU */
};

bool thread_times_parse(const char *text, struct thread_times *times);
bool thread_times_read(pid_t pid, pid_t tid, struct thread_times *times);

/* NULL if this kernel keeps such accounts; else the reason and the cure. */
const char *thread_times_missing(void);
