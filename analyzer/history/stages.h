/* The stages of history_build, in order. */
#pragma once

#include "analyzer/history/history.h"

/* Makes the benchmarks and their points. */
MUST_CHECK bool history_place_runs(struct history *history, const struct history_options *options,
                                   struct error *err);
void history_make_tracks(struct history *history);
void history_find_changes(struct history *history);
void history_group_findings(struct history *history);
