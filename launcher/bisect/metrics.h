/* Fills trials from what `assay-analyze rounds` prints: a list of metrics, each with the values of every run.
 */
#pragma once

#include "common/base/map.h"
#include "launcher/bisect/trial.h"

#include <jansson.h>

struct metric_request {
    const char *name; /* a key or a short name; NULL for time or, failing that, memory or size */
    double margin;    /* a fraction, or NaN for each metric's usual one */
};

/* Gives the first trial the metrics that it is to choose from. `texts` owns their strings. */
MUST_CHECK bool trial_choose_metrics(struct trial *trial, const json_t *metrics,
                                     const struct metric_request *request, struct string_pool *texts,
                                     struct error *err);

/* Adds the rounds that all the trial's commits finished, and returns their number. */
size_t trial_add_rounds(struct trial *trial, const json_t *metrics);

/* The place of a commit that has no value yet in any of the main metrics, or else the trial's count. */
size_t trial_find_unmeasured(const struct trial *trial);
