/* Works out what each process used by itself. */
#pragma once

#include "analyzer/recording/process_tree.h"

/* Sets each process's usage, and a reason for everything about it that is unknown. The run is `damaged` if
 * the file lacks some of its records. */
void own_usage_compute(struct run *run, const struct process_state *states, bool damaged);
