/* Tells the points of a series that stand alone from those that begin a new level. */
#pragma once

#include "common/stats/summary.h"

/* The standard deviation of one point, from the differences between neighbours, which steps and outliers
 * hardly move. It is at least `least`. */
double neighbour_spread(const number_list *values, double least);

/* Sets `lone[i]` where the value is far from the median of the 2 * `run` - 1 around it, so that a new level
 * takes `run` points. Returns how many are. */
size_t outliers_mark(const number_list *values, double spread, size_t run, bool *lone);

/* The least such `run`, from 2, that outliers are unlikely to fake anywhere among `points`, if this `share`
 * of them are outliers. */
size_t outliers_least_run(double share, size_t points);
