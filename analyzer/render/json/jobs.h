/* The JSON of a run's jobs, and of how they changed. */
#pragma once

#include "analyzer/compare/job_changes.h"

#include <jansson.h>

/* Each returns a new reference, which is null if the runs have too few jobs to say anything. */
json_t *jobs_to_json(const struct run *run);
json_t *job_changes_to_json(const struct job_changes *changes);
