/* A comparison as `assay compare --json` prints it. docs/comparing.md describes the keys. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/render/json/values.h"

/* Returns a new reference. */
json_t *comparison_json(const struct comparison *comparison);
