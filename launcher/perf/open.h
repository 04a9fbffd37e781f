/* perf_event_open, and what its failures mean. */
#pragma once

#include "launcher/perf/cpus.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns a close-on-exec descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags);

/* PERF_FORMAT_LOST, of Linux 6.0. A ring reports its losses only ahead of a later record, so the last of them
 * can be learnt only by reading an event that has this as its `read_format`. */
enum { PERF_READ_LOST = 1 << 4 };

/* All the records that such an event has dropped; 0 for any other event. */
uint64_t perf_read_lost(int fd);

/* Moves a record's time to this process's CLOCK_MONOTONIC. The kernel stamps records with the machine's,
 * from which a time namespace differs. */
uint64_t perf_time_to_own(uint64_t machine_t);

/* Why an event would not open, and the cure if there is one. `pid` is as given to perf_open. */
struct error perf_open_failure(const struct perf_event_attr *attr, pid_t pid, int error_number);
