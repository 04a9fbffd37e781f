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

struct counter_set;

/* Never fails: an event that cannot be counted reads as a reason. The set borrows `events`. */
struct counter_set *counter_set_open(const event_list *events, struct counter_target target);
void counter_set_close(struct counter_set *set);

/* The count so far of event `index`. Its reason lives as long as the set. */
struct reading counter_set_read(const struct counter_set *set, size_t index);

/* The attributes with which a part of an event opened, or NULL if it did not. */
const struct perf_event_attr *counter_set_attr(const struct counter_set *set, size_t index, size_t part);

/* Packs every reading as the `values` of a `counters` record. */
void counter_set_pack(const struct counter_set *set, struct packer *p);

/* Opens the named event once. Returns false, with the reason, if it cannot be counted here. */
MUST_CHECK bool counter_try(const char *name, bool *user_only, struct error *err);
