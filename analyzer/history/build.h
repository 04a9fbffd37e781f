/* Makes a history of the runs in its digests. */
#pragma once

#include "analyzer/history/history.h"

/* Fills in the rest from `digests`. It fails only if the repository cannot be read. */
MUST_CHECK bool history_build(struct history *history, const struct history_options *options,
                              struct error *err);
