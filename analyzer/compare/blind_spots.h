/* Regressions that no verdict can see: a median ignores a minority of runs, and a duet or a simulation
 * ignores waits. */
#pragma once

#include "analyzer/compare/pairing.h"

/* So many slow runs befall one of two equal sides less than once in 64 times. */
enum { SLOW_RUNS_BEYOND_CHANCE = 6 };

/* How many of the head's runs are far worse than all of the base's, and by more than the limit, a fraction.
 * It is 0 unless they take the mean over the limit. */
size_t slow_runs_count(const struct pairing *pairing, const struct metric_change *row, double limit);
/* The caller frees the sentence. */
NEVER_NULL char *slow_runs_describe(const struct metric_change *row, size_t count);

/* How much longer a duet's head is blocked in each run, if that is surely over the limit; or else 0. */
double duet_longer_wait_ns(const struct pairing *pairing, double limit);

/* Why a duet's CPU time says little about its time, or NULL. */
const char *duet_objection(const struct pairing *pairing);

/* The same for simulated instructions. The caller frees it. */
char *simulation_objection(const struct pairing *pairing);

/* Adds to the pairing's warnings. Its rows of time must be marked. */
void blind_spots_warn(struct pairing *pairing);
