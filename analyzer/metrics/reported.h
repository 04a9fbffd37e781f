/* The metrics reported.NAME: one for each result that a harness printed. */
#pragma once

#include "analyzer/metrics/metric.h"

#define REPORTED_CPU_SUFFIX ":cpu_time"
/* The name of the harness where only --metric found results. */
#define REPORTED_BY_PATTERN "metric"

struct metric_value reported_read(const struct metric *metric, const struct run *run,
                                  const struct process *process);
void reported_list(const struct run *run, string_list *names);
void reported_describe(struct metric *metric, const struct run *run);

static inline bool metric_is_reported(const struct metric *metric)
{
    return metric->read == reported_read;
}

/* Whether it is judged in place of the time of the process. */
static inline bool metric_is_reported_time(const struct metric *metric)
{
    return metric_is_reported(metric) && metric->rank == RANK_HEADLINE;
}

/* Whether it grows with the number of iterations that a harness happens to choose. */
bool metric_follows_iterations(const struct metric *metric);

/* Whether it does so in this run, and so has no place in a trend. */
bool metric_says_nothing(const struct metric *metric, const struct run *run);
