/* The PMUs and tracepoints that the kernel describes below /sys. */
#pragma once

#include "launcher/perf/event.h"

#include <stdint.h>

/* Appends the names of all PMUs, sorted. The list owns them. */
void sysfs_pmus(const char *sysfs, string_list *pmus);

/* Appends the names of the events that a PMU defines, sorted. */
void sysfs_pmu_events(const char *sysfs, const char *pmu, string_list *events);
bool sysfs_pmu_has_event(const char *sysfs, const char *pmu, const char *event);
bool sysfs_has_pmu(const char *sysfs, const char *pmu);

/* The name of the PMU that has this type, for the caller to free, or NULL. */
char *sysfs_pmu_of_type(const char *sysfs, uint32_t type);

/* The PMU of the CPU's cores. A hybrid CPU has one for each kind of core. */
struct core_pmu {
    char name[64];
    uint32_t type;
};
typedef VEC(struct core_pmu) core_pmu_list;

void sysfs_core_pmus(const char *sysfs, core_pmu_list *cores);
bool sysfs_has_core_pmu(const char *sysfs);

/* Makes `attr` one more part of the event, which must have room, and notes which CPUs its PMU serves. */
void sysfs_add_attr(const char *sysfs, const char *pmu, struct perf_event_attr attr, struct event *event);

/* Encodes what stands between the slashes of pmu/terms/ as one more part of the event, which must have room.
 * It also sets the event's scale and unit, and its name if there is a name=TEXT term. */
MUST_CHECK bool sysfs_add_part(const char *sysfs, const char *pmu, const char *terms, struct event *event,
                               struct error *err);

/* Looks up SYSTEM:NAME. Returns 0 or an errno: ENOENT for no such name, others if tracefs is out of reach. */
int sysfs_tracepoint(const char *sysfs, const char *system, const char *name, uint64_t *id);
