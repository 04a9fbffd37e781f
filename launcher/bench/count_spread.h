/* How far a command's simulated counts differ from run to run, and so how many rounds they need. */
#pragma once

#include "common/base/file.h"

#include <stdint.h>

/* A zeroed one has seen no run. */
struct count_spread {
    uint64_t least, most, runs;
    bool may_wander; /* it has threads, or draws random numbers */
};

void count_spread_add(struct count_spread *spread, const struct file_view *recording);

/* One, unless the counts may wander; then a second shows whether they do. */
uint64_t count_spread_rounds(const struct count_spread *spread);
