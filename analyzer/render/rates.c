/* Derives rates from counters. */
#include "analyzer/render/rates.h"

#include "common/base/text.h"

#include <stdio.h>

static const struct {
    const char *event, *per;
    double scale;
    const char *format;
} ratios[] = {
    {"instructions", "cycles", 1, "%.2f per cycle"},
    {"instructions", "cpu-cycles", 1, "%.2f per cycle"},
    {"branch-misses", "branches", 100, "%.2f%% of branches"},
    {"branch-misses", "branch-instructions", 100, "%.2f%% of branches"},
    {"branch-misses", "instructions", 1000, "%.2f per 1,000 instructions"},
    {"cache-misses", "cache-references", 100, "%.2f%% of references"},
    {"cache-misses", "instructions", 1000, "%.2f per 1,000 instructions"},
    {"L1-dcache-load-misses", "L1-dcache-loads", 100, "%.2f%% of loads"},
    {"LLC-load-misses", "LLC-loads", 100, "%.2f%% of loads"},
    {"stalled-cycles-frontend", "cycles", 100, "%.1f%% of cycles"},
    {"stalled-cycles-backend", "cycles", 100, "%.1f%% of cycles"},
};

static bool usable(uint64_t figure)
{
    return figure != UNMEASURED && figure != 0;
}

/* Whether it counted during all of the CPU time: not if assay, or a modifier, left a part out. */
static bool covers_cpu_time(const struct counter *counter)
{
    const char *mark =
        strrchr(counter->name, '/') ? strrchr(counter->name, '/') : strrchr(counter->name, ':');
    bool modified = mark && !mark[1 + strspn(mark + 1, "ukhpPGHIDSWe")];
    return !counter->user_only && !counter->cores && !(modified && !strchr(mark, 'u') != !strchr(mark, 'k'));
}

static struct human ratio_to_another(const struct counter *counter, const counter_list *all)
{
    struct human rate = {""};
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        if (!counter_is_event(counter, ratios[i].event))
            continue;
        char *name = xformat("%s%s", ratios[i].per, counter->name + strlen(ratios[i].event));
        const struct counter *per = counter_find(all, name);
        free(name);
        if (!per || !usable(per->value))
            continue;
        if (counters_alike(counter, per)) {
            snprintf(rate.text, sizeof rate.text, ratios[i].format,
                     ratios[i].scale * (double)counter->value / (double)per->value);
            break;
        }
        snprintf(rate.text, sizeof rate.text, "no ratio: the scopes differ");
    }
    return rate;
}

struct human counter_rate(const struct counter *counter, const struct run *run)
{
    if (counter->value == UNMEASURED || counter->unit)
        return (struct human){""};
    struct human rate = ratio_to_another(counter, &run->counters);
    /* It covers what the counters do, which for an attached process is more than its own CPU time. */
    const struct counter *clock = counter_find(&run->counters, "task-clock");
    uint64_t cpu_ns = clock && usable(clock->value) ? clock->value : usage_cpu_ns(&run->usage);
    double value = (double)counter->value;
    if (*rate.text || !counter->value)
        return rate;
    if (counter_is_clock(counter)) {
        if (usable(run->wall_ns))
            snprintf(rate.text, sizeof rate.text, "%.2f CPUs busy", value / (double)run->wall_ns);
    } else if (usable(cpu_ns) && covers_cpu_time(counter)) {
        if (counter_is_event(counter, "cycles") || counter_is_event(counter, "cpu-cycles"))
            snprintf(rate.text, sizeof rate.text, "%.2f GHz", value / (double)cpu_ns);
        else
            snprintf(rate.text, sizeof rate.text, "%.12s per CPU second",
                     human_count(value * 1e9 / (double)cpu_ns).text);
    }
    return rate;
}
