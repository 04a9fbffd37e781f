/* Works out which processes are the benchmark, and what the run's totals are. */
#pragma once

#include "analyzer/recording/process_tree.h"

/* Marks the processes that the run's --only and --skip select. */
void totals_select(struct run *run);

/* Corrects the run's usage and counters by what its processes show. */
void totals_compute(struct run *run, const struct process_state *states);
