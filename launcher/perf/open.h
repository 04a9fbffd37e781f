/* perf_event_open, and what its failures mean. */
#pragma once

#include "common/base/vec.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Returns a close-on-exec descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags);

/* Why an event would not open, and the cure if there is one. `pid` is as given to perf_open. */
struct error perf_open_failure(const struct perf_event_attr *attr, pid_t pid, int error_number);

/* kernel.perf_event_paranoid, or INT_MIN if the kernel has no perf events. */
int perf_paranoia(void);

typedef VEC(int) cpu_list;

/* Appends the CPUs of a list such as "0-3,8". */
MUST_CHECK bool cpu_list_parse(const char *text, cpu_list *cpus);
void cpu_list_online(cpu_list *cpus);
