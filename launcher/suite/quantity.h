/* Numbers as people type them. What could be read in two ways is refused. */
#pragma once

#include "common/base/error.h"

/* 5, 5.0, 1e3, 1_000 or 1,000,000, with any spaces round it. Not 1,000 or 1.000, which may be 1. */
MUST_CHECK bool quantity_read_count(const char *text, double *count);

/* 30, 30s, 500 ms, 1.5 hours, 1m30s or 0:01:30. Not 1:30, which may be hours or minutes. */
MUST_CHECK bool quantity_read_seconds(const char *text, double *seconds);

/* Why a text that was refused could be read in two ways, or NULL. */
const char *quantity_ambiguity(const char *text);
