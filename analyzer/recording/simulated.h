/* Runs that were made with --simulate. */
#pragma once

#include "analyzer/recording/model.h"

bool run_is_simulated(const struct run *run);

/* Takes away the times and memory of such a run, which are Valgrind's. */
void simulated_drop_usage(struct run *run);
