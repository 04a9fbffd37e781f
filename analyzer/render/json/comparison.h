/* A comparison as `assay compare --json` prints it. docs/comparing.md describes the keys. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/render/json/values.h"

/* Returns a new reference. */
json_t *comparison_json(const struct comparison *comparison);

/* Parts of it: all but "benchmarks"; and one of those, without its "metrics" and "unavailable". */
json_t *comparison_totals_json(const struct comparison *comparison);
json_t *pairing_findings_json(const struct pairing *pairing);
