/* Profiles as JSON. Each function returns a new reference. */
#pragma once

#include "analyzer/profile/annotation.h"
#include "analyzer/profile/coverage.h"
#include "analyzer/profile/difference.h"
#include "analyzer/profile/ranking.h"
#include "analyzer/render/json/values.h"

/* The `profile` of a run in `show --json`: null if it was not profiled. */
json_t *sampling_to_json(const struct run *run);

/* An object with `schema`, the event and the counts of samples. */
json_t *profile_to_json(const struct profile *profile);

/* An array of the first `limit` rows. */
json_t *ranking_to_json(const struct ranking *ranking, const struct profile *profile, size_t limit);

json_t *difference_to_json(const struct profile_difference *difference);

json_t *coverage_to_json(const struct coverage *coverage);

json_t *annotation_to_json(const struct annotation *annotation, const struct profile *profile,
                           uint32_t function);
