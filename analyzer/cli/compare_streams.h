/* What `compare --kind` and `--event` add: the change in each function's weight in that stream. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/profile/stream.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/document.h"

/* Adds to the comparison's `json` if that is not NULL, and otherwise prints. Without either option, it does
 * nothing. It warns of each benchmark that lacks the stream on a side, and returns false if all do. */
bool compare_streams(const struct comparison *comparison, const struct stream_query *query, json_t *json,
                     struct document *document, bool everything);
