/* The metric simulated.instructions. */
#pragma once

#include "analyzer/metrics/metric.h"
#include "analyzer/recording/simulated.h"
#include "common/wire/simulation.h"

struct metric_value simulated_read(const struct metric *metric, const struct run *run,
                                   const struct process *process);
/* It has one member in a run that was simulated, and none in any other. */
void simulated_list(const struct run *run, string_list *names);

/* Why the run's count may differ from the next one's, or NULL. */
const char *simulated_wandering(const struct run *run);
/* By about how many instructions. */
uint64_t simulated_leeway(const struct run *run);

/* How often it called nanosleep, fsync and their like. */
uint64_t simulated_sleeps(const struct run *run);
