/* The size of a run's code, for the table. */
#pragma once

#include "analyzer/metrics/metric.h"

/* Appends one process for each program that the run is of: the user's own if any ran, or else the system's,
 * or else the shells and wrappers. Which of them was busiest would vary from run to run. */
void code_parts(const struct run *run, process_list *parts);

struct metric_value code_read(const struct metric *metric, const struct run *run,
                              const struct process *process);

/* Appends those programs, and the libraries that came with neither the system nor an interpreter. Returns
 * false if a program is not on record. */
bool code_loaded_objects(const struct run *run, object_list *objects);
/* All their sections that take memory. */
struct metric_value code_read_loaded(const struct metric *metric, const struct run *run,
                                     const struct process *process);

/* Whether anything recorded which libraries were loaded. With --lean, nothing did. */
bool code_sees_libraries(const struct run *run);
