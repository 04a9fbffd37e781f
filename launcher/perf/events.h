/* Turns event names, as perf takes them, into what perf_event_open takes. */
#pragma once

#include "launcher/perf/event.h"

enum { EVENTS_MAX = 128 };

typedef VEC(struct event) event_list;

#define DEFAULT_EVENTS "task-clock,page-faults,cpu-migrations,cycles,instructions,branch-misses,cache-misses"

/* Appends the events of a comma-separated list. An unknown name fails, with the nearest matches.
 * `sysfs` is SYSFS_ROOT, but for tests. */
MUST_CHECK bool events_parse(const char *list, const char *sysfs, event_list *events, struct error *err);
void events_free(event_list *events);
