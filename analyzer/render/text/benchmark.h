/* Repeated runs of one benchmark, summed up for a terminal. */
#pragma once

#include "analyzer/compare/benchmark.h"
#include "analyzer/render/table.h"

void benchmark_print(const struct benchmark *benchmark, const metric_list *metrics,
                     const struct terminal *terminal);
