/* The part of a trace that needs no samples. */
#pragma once

#include "analyzer/render/export/export.h"

/* Writes each run's jobs, critical path and load as trace events, with commas between them. Beside samples,
 * only runs with several jobs are written. Returns whether any was. */
bool trace_write_jobs(const struct export_request *request, FILE *out);
