/* --metric NAME=REGEX: figures that the user picks out of a command's output. */
#pragma once

#include "common/harness/report.h"
#include "common/harness/source.h"

MUST_CHECK bool own_metrics_check(const string_list *metrics, struct error *err);

/* Adds a result for each metric that passed the check: its number, or why there is none. */
void own_metrics_read(const string_list *metrics, const struct source *source, struct report *report);
