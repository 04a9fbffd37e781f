/* The JSON of a run's jobs, and of how they changed. Times are since the run began.
 *
 * A job has `processes`, `children` (jobs that it started), `own_ns` (while none of those ran) and `path_ns`
 * (on the critical path). One with no `pid` stands for the time outside all jobs. `critical_path` has the 200
 * with the most time on it, and `slowest` the 100 with the longest `own_ns`. `estimated` says what was
 * assumed, and `untimed_processes` how many were left out for want of an end.
 *
 * In a comparison, each of `changed` has the `options` that it gained or lost, its `change` (slower, faster,
 * added, removed) by a `measure` (cpu, wall), and `path_delta_ns`: how much of it is on the critical path. In
 * `overlaps`, `first` and `second` ran side by side only on the side `overlap_in`. */
#pragma once

#include "analyzer/compare/job_changes.h"

#include <jansson.h>

/* Each returns a new reference, which is null if the runs have too few jobs to say anything. */
json_t *jobs_to_json(const struct run *run);
json_t *job_changes_to_json(const struct job_changes *changes);
