/* Profiles as JSON. Each function returns a new reference.
 *
 * A row's `short_name` is as its author would write it. Its `owner` is user, dependency, runtime, system or
 * kernel, going by its file's folder and its package. Its `identity` lacks all that differs between builds:
 * folders, lines, addresses, and the numbers of clones and closures; namesakes end in #1, #2. */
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
