/* A history as `history --json` prints it. A change's `kind` is step, drift, machine or scope, and its
 * `range` has the commits among which it may lie. */
#pragma once

#include "analyzer/history/history.h"
#include "analyzer/render/json/values.h"

/* Each returns a new reference. `with_points` adds every figure of every benchmark. */
json_t *history_to_json(const struct history *history, bool with_points);
json_t *history_change_to_json(const struct history_change *change);
