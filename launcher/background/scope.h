/* What is measured from outside: running processes with their threads, or whole CPUs. */
#pragma once

#include "launcher/host/process_tree.h"
#include "launcher/perf/counters.h"

/* As on a command line. Strings are borrowed. */
struct scope_options {
    const char *pids;   /* "41,42" */
    const char *cpus;   /* "0-3"; this and `cgroup` imply `all_cpus` */
    const char *cgroup; /* a folder, or a name below the root of the hierarchy */
    bool all_cpus, no_inherit;
};

struct scope {
    VEC(struct counter_target) targets; /* a thread each, or a CPU each */
    VEC(pid_t) pids;                    /* empty for CPUs */
    int cgroup_fd;
};

bool scope_is_system_wide(const struct scope_options *options);
MUST_CHECK bool scope_options_check(const struct scope_options *options, struct error *err);

/* Fails, with the privilege that is needed, unless this user may measure all of it. With neither processes
 * nor CPUs in the options, it is `command` from its next exec. The caller closes it, whatever the result. */
MUST_CHECK bool scope_open(struct scope *scope, const struct scope_options *options, pid_t command,
                           struct error *err);
/* Adds those of the processes that are still running. */
MUST_CHECK bool scope_add_running(struct scope *scope, const pid_list *pids, struct error *err);
void scope_close(struct scope *scope);

/* Whether the target is a thread that has ended since it was listed. */
bool scope_target_ended(struct counter_target target);
