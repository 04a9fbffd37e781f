/* Profiles of waiting, as JSON. */
#pragma once

#include "analyzer/profile/waits.h"
#include "analyzer/render/json/values.h"

/* An array of the longest `limit` rows. */
json_t *waits_to_json(const struct profile *profile, size_t limit);

/* An array; empty without --profile-wait. */
json_t *time_splits_to_json(const struct run *run);
