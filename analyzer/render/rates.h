/* What a counter's value means beside the others: instructions a cycle, a miss rate, a frequency. */
#pragma once

#include "analyzer/metrics/counters.h"

/* Such as "2.41 per cycle", for one of the run's own counters; empty if nothing can be derived. */
struct human counter_rate(const struct counter *counter, const struct run *run);
