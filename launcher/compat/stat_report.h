/* The output of `perf stat`: for people, as separated values, or as JSON lines. */
#pragma once

#include "launcher/compat/stat_table.h"

#include <stdio.h>

struct stat_style {
    const char *subject;   /* with its quotes: "'make -j8'", "process id '41'" */
    const char *separator; /* or NULL */
    const char *cgroup;    /* or NULL */
    bool json, per_cpu;
};

/* What comes before the first interval. */
void stat_print_interval_heading(const struct stat_style *style, FILE *out);
void stat_print(const struct stat_report *report, const struct stat_style *style, FILE *out);
