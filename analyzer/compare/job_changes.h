/* How the jobs of a build or a pipeline differ between two benchmarks. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/compare/change.h"
#include "analyzer/compare/why.h"

/* All the jobs of one name; or the rest of one tool's, if each changed too little to be named. */
struct job_change {
    char *name;
    char *base_name; /* if it had another, or NULL */
    char *options;   /* how they differ: "it gained -O3 and lost -O1"; or NULL */
    enum presence presence;
    bool is_group;
    bool is_program; /* the command itself, unless that is the likes of make: naming it explains nothing */
    bool is_of_same_tool; /* a step of a build, whose tool did not change: its functions are not to blame */
    bool by_cpu;          /* the next four are CPU time, which depends less on what runs beside it */
    double base_ns, head_ns; /* in a typical run; NaN where it is absent */
    double delta_ns;
    double noise_ns;      /* NaN if there are too few runs to know, and it is listed for its size alone */
    double cpu_delta_ns;  /* or NaN */
    double path_delta_ns; /* the part of its change in wall time that is on the critical path */
};

/* Two jobs that run side by side on the faster side, and one after the other on the slower. */
struct job_overlap {
    char *first, *second;
};

struct job_changes {
    bool compared;                     /* a side has jobs worth the name */
    size_t matched;                    /* names that both sides have */
    double base_running, head_running; /* the mean number of jobs at a time */
    VEC(struct job_change) jobs;       /* the largest change first */
    double overlap_delta_ns;           /* the change in wall time that is laid to overlap, or 0 */
    VEC(struct job_overlap) overlaps;
};

/* `wall` is the change of the whole. If `paired`, the runs at one index shared a round. */
struct job_changes job_changes_find(const run_list *base, const run_list *head, bool paired,
                                    const struct change *wall);
void job_changes_free(struct job_changes *changes);

/* "slower", "faster", "added" or "removed". */
const char *job_change_word(const struct job_change *job);
