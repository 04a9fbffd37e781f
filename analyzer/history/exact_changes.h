/* The changes of a series that has no noise, such as code size or simulated instructions. */
#pragma once

#include "analyzer/history/series.h"

/* A difference of half a percent between neighbours is a step, unless the next point takes it back. Smaller
 * ones are a drift when they add up to 2%. */
void exact_changes_find(struct series *series);
