/* A run as the reports see it: the events of a recording, put in order and added up. */
#pragma once

#include "common/base/map.h"
#include "common/wire/reader.h"
#include "common/wire/usage.h"

#include <jansson.h>

/* Any figure may be UNMEASURED; the nearest `unavailable` object then says why. */

/* An executable or library, as it was during the run. */
struct object {
    char *path;
    char *build_id; /* hex, or NULL */
    uint64_t size_bytes, mtime_ns;
    bool setuid;
};

struct counter {
    char *name;
    uint64_t value;       /* scaled up if it was multiplexed */
    double running_share; /* below 1 if it was multiplexed */
    bool user_only;       /* the kernel's part was not allowed */
};
typedef VEC(struct counter) counter_list;

/* Either may be -1: a process has a code or a signal, and some have neither on record. */
struct exit_status {
    int code, signal;
};

struct process {
    uint32_t pid, ppid;
    size_t index;                            /* in the run's `processes` */
    struct process *parent;                  /* NULL for the command, or if the parent is not on record */
    uint64_t start_t, exec_t, end_t;         /* exec_t is when its last program began */
    const struct object *exe;                /* of its last program, or NULL */
    VEC(const struct object *) earlier_exes; /* programs it executed before that one */
    VEC(const struct object *) libraries;
    const char *name; /* the executable's base name, or the best there is; never NULL */
    string_list argv; /* empty if unknown */
    char *libc;       /* or NULL */
    bool selected;    /* it counts as the benchmark, by --only and --skip */
    bool survived;    /* it was still running when the command ended */
    struct exit_status exit;
    struct usage usage; /* its own, without its children's */
    counter_list counters;
    json_t *runtime, *gc; /* as in `show --json`, or NULL */
    json_t *unavailable;  /* key to reason, or NULL */
};

struct region {
    char *name;
    uint64_t count, wall_ns, first_t;
    uint64_t unmatched; /* begun and never ended, or the reverse */
    counter_list counters;
    json_t *unavailable; /* or NULL */
};

/* One CPU's part of a system-wide run. */
struct cpu_counts {
    uint64_t cpu;
    counter_list counters;
    json_t *unavailable; /* or NULL */
};

struct run {
    char *id, *name, *cwd;
    string_list command;
    uint64_t started_unix_ns;
    /* Objects, never NULL. `conditions` is flat: "host.cpu", "env.GOGC". */
    json_t *tags, *meta, *options, *conditions, *unavailable;
    json_t *env_names; /* an array */

    bool complete, timed_out;
    bool has_selection; /* --only, --skip or the like was given */
    struct exit_status exit;
    uint64_t start_t, wall_ns;
    struct usage usage;      /* of the whole tree, or of the selected processes */
    uint64_t tree_rss_bytes; /* the peak of the summed resident sizes */
    bool tree_rss_sampled;
    uint64_t lost_records;
    counter_list counters;
    VEC(struct cpu_counts) cpus; /* empty unless whole CPUs were counted */
    VEC(struct region) regions;
    VEC(struct process *) processes; /* by start time; a parent comes before its children */
    VEC(struct object *) objects;    /* by id */
    struct int_map last_with_pid;    /* for run_process_at */
    size_t *earlier_with_pid;

    /* The run's records as stored, for those that this model leaves to other modules. */
    const struct recording *recording;
    const char *bytes;
    size_t size;
};

/* The process that had `pid` at time `t`, or NULL. */
struct process *run_process_at(const struct run *run, uint32_t pid, uint64_t t);

/* Whether the process counted as the benchmark at `t`: before its exec, it was still the harness. */
bool run_selects_at(const struct run *run, const struct process *process, uint64_t t);

/* The object with this id, or NULL. */
const struct object *run_object(const struct run *run, uint64_t id);

/* The selected process that used the most CPU time, or NULL: the one that a run is "of". */
const struct process *run_main_process(const struct run *run);

/* User and system time together, or UNMEASURED. */
uint64_t usage_cpu_ns(const struct usage *usage);

/* Why `key` was not measured, or NULL. `unavailable` may be NULL. */
const char *unavailable_reason(const json_t *unavailable, const char *key);

/* The named counter, or NULL. */
const struct counter *counter_find(const counter_list *counters, const char *name);

/* Whether this release can read the run that a `run` record opens. */
MUST_CHECK bool run_header_check(const wire_value *header, struct error *err);

/* Builds a run from its records, of which the first must be its `run` record. It borrows `bytes`. */
struct run *run_parse(const char *bytes, size_t size, struct error *err);
void run_free(struct run *run);
void region_clear(struct region *region);
void counter_list_free(counter_list *counters);
