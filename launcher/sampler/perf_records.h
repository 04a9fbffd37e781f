/* What the sampler asks the kernel to put in its records, and how it reads them. */
#pragma once

#include "launcher/sampler/collector.h"
#include "launcher/session/task_news.h"

/* Sets the fields of `attr` that shape its records. Its `freq` must be settled. */
void perf_records_request(struct perf_event_attr *attr, uint32_t stack_bytes, bool with_callers);

/* Passes a record of an event opened with `attr` to the collector. `longest_chain` is
 * kernel.perf_event_max_stack. `cpu` is as in a stored sample. Returns how many records it says that the ring
 * had no room for. */
uint64_t perf_record_deliver(const struct perf_event_attr *attr, uint64_t longest_chain,
                             const struct perf_event_header *record, uint32_t cpu,
                             struct collector *collector);
