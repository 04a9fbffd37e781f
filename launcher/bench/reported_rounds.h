/* What a harness reported in each timed round, for the stopping rule. */
#pragma once

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/stats/summary.h"

struct reported_series {
    number_list costs; /* NaN in a round that lacks it; a rate is inverted, so that more is always worse */
    bool is_rate;
};

/* Of the results that are judged. A zeroed one is empty. */
struct reported_rounds {
    struct string_pool keys;            /* "reported.NAME" */
    VEC(struct reported_series) series; /* numbered as the keys are */
};

/* Adds the results in the recording of that round. A series ends at the last round that has it. */
void reported_rounds_add(struct reported_rounds *rounds, size_t round, const struct file_view *recording);

/* NULL if no round had it. */
const struct reported_series *reported_rounds_find(const struct reported_rounds *rounds, const char *key);

void reported_rounds_free(struct reported_rounds *rounds);
