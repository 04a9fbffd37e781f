/* The figure that `perf stat` derives from each count, and prints after a '#'. */
#pragma once

#include "launcher/compat/stat_table.h"

struct stat_metric {
    double value;
    const char *unit; /* NULL if there is no such figure */
    int decimals;
    bool percent;
};

struct stat_metric stat_metric_of(const struct stat_report *report, const struct stat_row *row);
