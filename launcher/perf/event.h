/* One event, in the form that perf_event_open takes. */
#pragma once

#include "launcher/perf/cpus.h"

#include <linux/perf_event.h>
#include <stdint.h>

enum { EVENT_MAX_PARTS = 4, MOST_PRECISE = 3 };

struct event {
    char *name; /* as the user typed it */
    /* One for each PMU that counts it: a hybrid CPU has one for each kind of core. None, if `reason` says
     * why. */
    struct perf_event_attr parts[EVENT_MAX_PARTS];
    struct event_pmu {
        char *core_kind; /* the PMU's name, if it lists its cores */
        cpu_list cpus;   /* those cores, or the CPUs that stand for a whole package; empty for any CPU */
    } pmus[EVENT_MAX_PARTS];
    size_t part_count;
    size_t core_kinds; /* how many the CPU has; 0 unless it is hybrid and its cores count this */
    char *reason;
    double scale;                /* what sysfs says that one count is, or 0 */
    char *unit;                  /* of the scale, or NULL */
    bool has_privilege_modifier; /* :u or :k, so it must not fall back to user space alone */
    bool as_precise_as_can_be;   /* :P, for which a sampler finds the level */
    bool follows_in_group;       /* it is scheduled together with the event before it */
};

void event_free(struct event *event);

/* A bit for each part that can be opened on `cpu`. Every part can on -1, which means any. */
unsigned event_parts_on(const struct event *event, int cpu);

/* Names the kinds of core of the parts in the mask, as in "cpu_core". Gives "" if they leave no kind out. */
void event_name_cores(const struct event *event, unsigned parts, char *names, size_t capacity);

/* Whether it asks for a core's PMU without saying which. */
static inline bool event_is_of_any_core(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
           attr->type == PERF_TYPE_RAW;
}

/* Whether it counts nanoseconds. The clocks count the kernel's time whatever is excluded. */
static inline bool event_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

enum event_family { EVENT_HARDWARE, EVENT_SOFTWARE, EVENT_CACHE, EVENT_PMU, EVENT_LIBPFM };

struct event_name {
    char *name;
    const char *alias; /* or NULL */
    enum event_family family;
};
typedef VEC(struct event_name) event_names;
