/* Works out what each process used by itself, and what the run's totals are. */
#pragma once

#include "analyzer/recording/timeline.h"

/* Marks the processes that the run's --only and --skip select. */
void accounts_select(struct run *run);

/* Sets each process's usage, and a reason for everything about it that is unknown. */
void accounts_settle_processes(struct run *run, const struct timeline *timeline);

/* Corrects the run's usage and counters by what its processes show. */
void accounts_settle_run(struct run *run, const struct timeline *timeline);
