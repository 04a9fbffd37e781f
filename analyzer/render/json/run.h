/* A run as `show --json` gives it. */
#pragma once

#include "analyzer/render/json/values.h"
#include "analyzer/symbols/symbols.h"

/* Each returns a new reference. That of the totals has every key but "processes". */
json_t *run_totals_to_json(struct symbols *symbols, const struct run *run);
json_t *process_to_json(struct symbols *symbols, const struct run *run, const struct process *process);
json_t *runtime_to_json(const struct runtime *runtime);
json_t *gc_to_json(const struct gc *gc);
json_t *regions_to_json(const struct run *run);
json_t *run_time_to_json(const struct run *run, uint64_t t); /* in ns since the run began */
