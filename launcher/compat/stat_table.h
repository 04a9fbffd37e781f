/* The figures of `perf stat`, before they are printed. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

/* The running mean and spread of one figure over repeated runs. A zeroed one is empty. */
struct series {
    uint64_t count;
    double mean, squares;
};

static inline void series_add(struct series *series, double value)
{
    double distance = value - series->mean;
    series->mean += distance / (double)++series->count;
    series->squares += distance * (value - series->mean);
}

enum stat_unit { STAT_EVENTS, STAT_CPU_NS, STAT_NS };

struct stat_row {
    const char *event; /* borrowed */
    int cpu;           /* or -1 for all of them */
    enum stat_unit unit;
    bool unsupported;
    bool user_only;          /* the kernel's part was asked for, and not allowed */
    char cores[96];          /* the kinds of core that counted it, if not all did */
    const char *scaled_unit; /* borrowed: that of an event that sysfs scales, or NULL */
    struct series value;     /* empty if it was not counted */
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
