/* A history as `history --json` prints it. */
#pragma once

#include "analyzer/history/history.h"
#include "analyzer/render/json/values.h"

/* Each returns a new reference. `with_points` adds every figure of every benchmark. */
json_t *history_to_json(const struct history *history, bool with_points);
json_t *history_change_to_json(const struct history_change *change);
