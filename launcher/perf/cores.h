/* Events of the CPU's cores, of which a hybrid CPU has several kinds, each with a PMU of its own. */
#pragma once

#include "launcher/perf/sysfs.h"

/* Adds a generic or raw event as the part for one core PMU. The event must have room. */
void cores_add_part(const char *sysfs, const struct core_pmu *core, struct perf_event_attr attr,
                    struct event *event);
