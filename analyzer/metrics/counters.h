/* A counter as a metric: its unit and its scope. */
#pragma once

#include "analyzer/metrics/metric.h"

/* Whether the counter is that event, with or without a modifier. */
bool counter_is_event(const struct counter *counter, const char *event);
bool counter_is_clock(const struct counter *counter);

/* The value in its own unit: the clocks count nanoseconds. */
struct human counter_text(const struct counter *counter);

/* Appends the scope as remarks: "user space only, scaled up". With `shares`, it says from how much. */
void counter_append_scope(struct buffer *text, const struct counter *counter, bool shares);

/* Appends "1,890 page-faults (user space only)". It must have been counted. */
void counter_append_count(struct buffer *text, const struct counter *counter);

/* For the table. */
void counters_list(const struct run *run, string_list *names);
void counter_describe(struct metric *metric, const struct run *run);
struct metric_value counter_read(const struct metric *metric, const struct run *run,
                                 const struct process *process);
