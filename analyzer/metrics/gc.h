/* The figures of garbage collectors and of malloc, for the table. */
#pragma once

#include "analyzer/metrics/metric.h"

/* Appends the selected processes. Beside a runtime that collects, a native one counts only if it reported. */
void gc_parts(const struct run *run, process_list *parts);

/* The figure that `field` names, or for a member that one of the runtime's own. */
struct metric_value gc_read(const struct metric *metric, const struct run *run,
                            const struct process *process);

/* Of the runtimes' own figures, those that are plainly counts of work. */
void gc_list_native(const struct run *run, string_list *names);
