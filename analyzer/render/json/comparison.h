/* A comparison as `assay compare --json` prints it. docs/json.md has the main keys. Of the others:
 *
 *   gate           `outcome`, and sentences: `breaches`, and what was `unchecked`
 *   time_metric    the key of the metric that stands for a benchmark's time
 *   more_runs      of a metric: about how many would decide it. `scope`: what it covers, if only a part.
 *   through        of a cause: the callee with most of the change
 *   functions      `presence` is both, added or removed; `old_name` is from before a renaming; `pulled_in_by`
 *                  is the chain of references to a new one; `instructions` are both builds', aligned
 *
 * `wall_delta_ns` has some of functions, gc_threads, jit_threads, unsampled, gc, kernel, waiting and parallel
 * (CPU time that overlapped), and last unexplained. With --kind or --event, `profile` has each function's
 * weight on both sides.
 */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/render/json/values.h"

/* Returns a new reference. */
json_t *comparison_json(const struct comparison *comparison);

/* Parts of it: all but "benchmarks"; and one of those, without its "metrics" and "unavailable". */
json_t *comparison_totals_json(const struct comparison *comparison);
json_t *pairing_findings_json(const struct pairing *pairing);
