/* A run as the reports see it: the events of a recording, put in order and added up. */
#pragma once

#include "analyzer/recording/profile_records.h"
#include "analyzer/recording/properties.h"
#include "analyzer/recording/reported.h"
#include "common/base/map.h"
#include "common/records/scan.h"
#include "common/wire/gc.h"

/* Any figure may be UNMEASURED; the nearest `unavailable` list then says why. Every text, and every list of
 * texts, lasts as long as the run. */

/* An executable or library, as it was during the run. */
struct object {
    char *path;
    char *build_id; /* hex, or NULL */
    uint64_t size_bytes, mtime_ns;
    bool setuid;
};

struct counter {
    const char *name;
    uint64_t value;       /* scaled up if it was multiplexed */
    double running_share; /* below 1 if it was multiplexed, or counted on some cores only */
    bool user_only;       /* the kernel's part was not allowed */
    bool scaled;
    const char *cores; /* the only kinds of core that counted it, or NULL */
    const char *unit;  /* of `value` times `scale`, or NULL for a plain count */
    double scale;
};
typedef VEC(struct counter) counter_list;

/* Either may be -1: a process has a code or a signal, and some have neither on record. */
struct exit_status {
    int code, signal;
};

struct runtime {
    const char *name;    /* "ocaml", "native"..., or NULL if nothing is known of it */
    const char *version; /* or NULL */
    property_list settings, unavailable;
};

struct gc {
    uint64_t of[GC_FIGURES];
    property_list native; /* the runtime's own figures, by its own names */
    property_list unavailable;
};

struct process {
    uint32_t pid, ppid;
    size_t index;                            /* in the run's `processes` */
    struct process *parent;                  /* NULL for the command, or if the parent is not on record */
    struct process *earlier_with_pid;        /* or NULL */
    uint64_t start_t, exec_t, end_t;         /* exec_t is when its last program began */
    const struct object *exe;                /* of its last program, or NULL */
    VEC(const struct object *) earlier_exes; /* programs it executed before that one */
    VEC(const struct object *) libraries;
    const char *name; /* the executable's base name, or the best there is; never NULL */
    string_list argv; /* empty if unknown */
    const char *libc; /* or NULL */
    bool selected;    /* it counts as the benchmark, by --only and --skip */
    bool survived;    /* it was still running when the command ended */
    struct exit_status exit;
    struct usage usage; /* its own, without its children's */
    counter_list counters;
    struct runtime runtime;
    struct gc *gc; /* or NULL */
    property_list unavailable;
};

struct region {
    const char *name;
    uint64_t count, wall_ns, first_t;
    uint64_t unmatched; /* begun and never ended, or the reverse */
    counter_list counters;
    property_list unavailable;
};

/* One CPU's part of a system-wide run. */
struct cpu_counts {
    uint64_t cpu;
    counter_list counters;
    property_list unavailable;
};

/* What one process ran under one program, with --simulate. */
struct simulated_count {
    uint64_t t, instructions; /* UNMEASURED, with a reason */
    uint32_t pid;
    const char *reason;
    const char *wanders; /* why it may differ from run to run, or NULL */
    uint64_t leeway;     /* by how many instructions, as a guess */
    uint64_t sleeps;     /* calls of nanosleep, fsync and their like */
};

struct run {
    const char *id, *name, *cwd;
    string_list command;
    uint64_t started_unix_ns;
    property_list tags, meta, options, unavailable;
    property_list conditions; /* "host.cpu", "env.GOGC" */
    string_list env_names;

    bool complete, timed_out;
    bool has_selection; /* --only, --skip or the like was given */
    struct exit_status exit;
    uint64_t start_t, wall_ns;
    struct usage usage;      /* of the whole tree, or of the selected processes */
    uint64_t tree_rss_bytes; /* the peak of the summed resident sizes */
    bool tree_rss_sampled;
    uint64_t tree_cpu_ns; /* of every process, selected or not, and whether or not it could report */
    /* Its threads were ready but had no CPU; and the part of that for which other programs are to blame. */
    uint64_t runqueue_ns, runqueue_others_ns;
    uint64_t lost_records;
    uint64_t removed_processes; /* by `strip` */
    counter_list counters;
    VEC(struct cpu_counts) cpus; /* empty unless whole CPUs were counted */
    VEC(struct region) regions;
    struct reported reported;
    VEC(struct process *) processes; /* by start time; a parent comes before its children */
    VEC(struct object *) objects;    /* by id */
    struct profile_records profile;
    VEC(struct simulated_count) simulated;

    const struct recording *recording;
    struct byte_range range; /* of its records in the recording's file */

    struct int_map last_with_pid; /* for run_process_at */
    struct string_pool texts;
    VEC(char **) arrays; /* of its lists of texts */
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

/* The named counter, or NULL. */
const struct counter *counter_find(const counter_list *counters, const char *name);

/* Whether two counts have one scope, so that they can be added, or one divided by the other. */
bool counters_alike(const struct counter *a, const struct counter *b);

void run_free(struct run *run);

/* For the files that build a run. */

/* Drops what was known of the program that the process ran, but for `exe`. */
void process_forget_program(struct process *process);
void runtime_clear(struct runtime *runtime);
void gc_free(struct gc *gc);
