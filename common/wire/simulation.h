/* How a recording names the counts of --simulate. */
#pragma once

/* The metric, and the `event` and `source` of its profile. */
#define METRIC_SIMULATED "simulated.instructions"
#define SIMULATED_EVENT "instructions"
#define SIMULATED_SOURCE "valgrind"

/* Why such a run has no other figure. */
#define SIMULATED_REASON "under --simulate it would be Valgrind's"
