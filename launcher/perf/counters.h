/* A list of events, opened for counting on one task, CPU or cgroup. */
#pragma once

#include "common/wire/reading.h"
#include "launcher/perf/events.h"

#include <sys/types.h>

struct counter_target {
    pid_t pid; /* a thread; 0 for this one; -1 for everything on `cpu`; a descriptor if `is_cgroup` */
    int cpu;   /* -1 for any */
    bool is_cgroup;
    enum { INHERIT_NONE, INHERIT_THREADS, INHERIT_ALL } inherit;
    bool from_exec; /* count nothing until a task executes a program; otherwise count at once */
};

/* Opens one part of an event, and gives up in `attr` what an old kernel or the processor lacks, or this user
 * may not have. Returns -1 with errno set. */
int counter_open(const struct event *event, struct perf_event_attr *attr, struct counter_target target,
                 int group_fd);

struct counter_set;

/* Never fails: an event that cannot be counted reads as a reason. The set borrows `events`. */
struct counter_set *counter_set_open(const event_list *events, struct counter_target target);
void counter_set_close(struct counter_set *set);

/* The count so far of event `index`. Its reason lives as long as the set. */
struct reading counter_set_read(const struct counter_set *set, size_t index);

/* The same without the count: what it covers, or why there will be none. */
struct reading counter_set_scope(const struct counter_set *set, size_t index);

/* The attributes with which a part of an event opened, or NULL if it did not. Parts that are scheduled
 * together get the same `group`. */
const struct perf_event_attr *counter_set_attr(const struct counter_set *set, size_t index, size_t part,
                                               int *group);

/* Packs every reading as the `values` of a `counters` record. */
void counter_set_pack(const struct counter_set *set, struct packer *p);

/* Opens the named event once. Returns false, with the reason, if it cannot be counted here. Otherwise the
 * message is "", or what its count is confined to, as in " in user space". */
MUST_CHECK bool counter_try(const char *name, struct error *scope_or_reason);
