/* The live processes of a run, from /proc. As subreaper, the launcher is an ancestor of them all. */
#pragma once

#include "common/base/vec.h"
#include "common/wire/usage.h"

#include <sys/types.h>

typedef VEC(pid_t) pid_list;

struct process_tree {
    /* Children that the launcher had before the command, as a shell's `>(tee log)` gives it. */
    pid_list strangers;
    const pid_t *witness; /* the launcher's own helper, if not NULL */
    pid_t root;           /* another subreaper, in place of this process; or 0 */
};

/* Call it before starting anything. */
void process_tree_init(struct process_tree *tree);
void process_tree_free(struct process_tree *tree);

bool process_tree_is_stranger(const struct process_tree *tree, pid_t child);
bool process_tree_contains(const struct process_tree *tree, pid_t pid);

/* Appends every process of the run, parents first. */
void process_tree_list(const struct process_tree *tree, pid_list *pids);

struct process_stat {
    char state;
    bool ended;
    pid_t ppid;
    int cpu; /* on which it last ran */
    uint64_t threads, rss_bytes;
    uint32_t flags, pending;    /* the kernel's, and signals, of the main thread */
    struct usage own, children; /* times, to a clock tick, and faults */
};

bool process_stat_read(pid_t pid, struct process_stat *stat);

/* Both append: the names of a folder that are numbers, and the ids of a process's threads. */
void list_numbers_in(const char *path, pid_list *numbers);
void process_threads(pid_t pid, pid_list *threads);

/* /proc counts in ticks of 10 ms. This takes the sum from the exact CPU clock, and splits it as the ticks
 * are. */
void process_refine_times(pid_t pid, struct usage *usage);

/* A number from /proc/PID/status, or UNMEASURED. */
uint64_t process_status_field(pid_t pid, const char *name, int base);

/* Of its present program alone, unlike rusage's; or UNMEASURED. */
uint64_t process_peak_rss_bytes(pid_t pid);

/* Appends a process's arguments, which the list owns. */
void process_argv(pid_t pid, string_list *argv);
