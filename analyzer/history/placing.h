/* Decides at which point each step is, with the help of the other series. */
#pragma once

#include "analyzer/history/series.h"

/* Sets `first`, `earliest` and `latest` of every step, from its likelihoods. */
void steps_place(struct series *all, size_t count);
