/* The events of `perf stat`: the kernel's, and the times that perf works out itself. */
#pragma once

#include "common/wire/usage.h"
#include "launcher/background/counting.h"
#include "launcher/compat/stat_report.h"

/* Ends with NULL. */
extern const char *const stat_tool_events[];

/* events_parse, which also takes those. */
MUST_CHECK bool stat_events_parse(const char *list, event_list *events, struct error *err);

/* What one run, or one interval, measured. */
struct stat_round {
    const event_list *events;
    const struct counting *counting;
    const struct scope *cpus;  /* for a row on each of its CPUs, or NULL */
    const struct usage *usage; /* of the command, once it has ended, if it is what was measured; or NULL */
    uint64_t elapsed_ns;
};

/* Adds to the report's rows, which it makes if there are none. They borrow the events' names. */
void stat_report_add(struct stat_report *report, const struct stat_round *round);
