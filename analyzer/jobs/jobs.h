/* A process tree as the jobs of a build or a pipeline. A job is one command with the processes that only
 * serve it: `sh -c`, gcc, cc1 and as together are the job "cc1 parser.c". */
#pragma once

#include "analyzer/jobs/command.h"

/* Times are since the run began. */
struct job {
    const char *name;              /* NULL until jobs_name */
    const struct process *process; /* the outermost of its processes */
    const struct process *worker;  /* the one whose command line says what it does */
    struct command command;
    const char *folder; /* that the nearest `make -C` above it moved to, or NULL */
    uint32_t parent, processes, children;
    uint32_t previous; /* the job that its parent started before it, or 0 */
    uint64_t start_ns, end_ns;
    uint64_t own_ns;      /* its life, less the time that it waited for jobs of its own */
    uint64_t cpu_ns;      /* of its processes, or UNMEASURED */
    uint64_t path_ns;     /* on the critical path */
    bool works_meanwhile; /* it is busier than its children, and so is not taken to wait for them */
    bool unfinished;      /* it outlived the command, or the recording */
    bool failed;
};

struct job_span {
    uint32_t job;
    uint64_t start_ns, end_ns;
};
typedef VEC(struct job_span) job_span_list;

/* It borrows the run. */
struct job_tree {
    const struct run *run;
    uint64_t wall_ns;
    VEC(struct job) jobs; /* by start; the first is a root that stands for the time outside them all */
    job_span_list own;    /* the stretches that make up each job's `own_ns` */
    job_span_list path;   /* the critical path, in order; its spans cover the run without a gap */
    size_t untimed;       /* processes that are in no job, as their end is not on record */
    struct string_pool names;
};

/* Takes the selected processes. */
struct job_tree job_tree_build(const struct run *run);
void job_tree_free(struct job_tree *tree);

/* Names the jobs of all the trees alike: equal names mean the same job, in whichever folder it was built. A
 * name has as much of a path as it needs to tell two jobs of one run apart. */
void jobs_name(struct job_tree *trees, size_t count);

/* Whether its parent is taken to have waited for it. */
bool job_is_awaited(const struct job_tree *tree, const struct job *job);

/* Fills in `path` and each job's `path_ns`, for job_tree_build. */
void job_tree_find_path(struct job_tree *tree);

typedef VEC(const struct job *) job_list;

/* The `most` jobs with the longest own time, the longest first. The caller frees the list. */
job_list jobs_slowest(const struct job_tree *tree, size_t most);

/* The `most` jobs with the most time on the critical path, in the path's order. The caller frees the list. */
job_list jobs_on_path(const struct job_tree *tree, size_t most);

/* Whether the jobs say more than a short list of processes does. */
bool job_tree_is_notable(const struct job_tree *tree);
/* Whether they do, and a compiler or the likes of make is among them. */
bool job_tree_is_build(const struct job_tree *tree);

/* The means over each of `count` equal slices of the run. */
struct job_load {
    double jobs; /* in their own time */
    double cpus; /* an estimate, as a job's CPU time is spread evenly; NaN if some of it is not known */
};
NEVER_NULL struct job_load *job_tree_load(const struct job_tree *tree, size_t count);
