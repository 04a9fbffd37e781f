/* The output of `perf stat`: for people, as separated values, or as JSON lines. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>
#include <stdio.h>

/* The running mean and spread of one figure over repeated runs. A zeroed one is empty. */
struct series {
    uint64_t count;
    double mean, squares;
};

void series_add(struct series *series, double value);

enum stat_unit { STAT_EVENTS, STAT_CPU_NS, STAT_NS };

struct stat_row {
    const char *event; /* borrowed */
    int cpu;           /* or -1 for all of them */
    enum stat_unit unit;
    bool unsupported;
    bool user_only;      /* the kernel's part was asked for, and not allowed */
    struct series value; /* empty if it was not counted */
    struct series enabled_ns, running_ns;
};

/* One table: of a whole measurement, or of one interval. */
struct stat_report {
    VEC(struct stat_row) rows;
    struct series elapsed_ns;
    bool has_usage;
    uint64_t user_ns, sys_ns;
    uint64_t interval_end_ns; /* since the start; 0 unless this is an interval */
};

struct stat_style {
    const char *subject;   /* with its quotes: "'make -j8'", "process id '41'" */
    const char *separator; /* or NULL */
    const char *cgroup;    /* or NULL */
    bool json, per_cpu;
};

/* What comes before the first interval. */
void stat_print_interval_heading(const struct stat_style *style, FILE *out);
void stat_print(const struct stat_report *report, const struct stat_style *style, FILE *out);
