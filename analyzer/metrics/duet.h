/* What sharing a CPU does to a run's figures. */
#pragma once

#include "analyzer/metrics/metric.h"

/* Takes a measured value of a duet's run. Time on the clock is withheld. Time on the CPU is higher than it
 * would be alone, since the caches were shared, so its scope keeps it apart from that of other runs. */
struct metric_value duet_qualify(const struct metric *metric, struct metric_value value);
