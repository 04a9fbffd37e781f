/* The text of `perf script`: every sample in order of time. */
#pragma once

#include "analyzer/compat/perf_data.h"

void perf_script_print(const struct perf_data *data, FILE *out);
