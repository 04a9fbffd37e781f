/* What a counter's value means beside the others: instructions a cycle, a miss rate, a frequency. */
#pragma once

#include "analyzer/recording/model.h"
#include "common/base/units.h"

/* The value in its own unit: the clocks count nanoseconds. */
struct human counter_text(const struct counter *counter);

/* Such as "2.41 per cycle"; empty if nothing can be derived. Either time may be UNMEASURED. */
struct human counter_rate(const struct counter *counter, const counter_list *all, uint64_t wall_ns,
                          uint64_t cpu_ns);
