/* Turns readings into the rows of `perf stat`. */
#include "launcher/compat/stat_events.h"

#include "common/base/text.h"

enum tool { TOOL_DURATION, TOOL_USER, TOOL_SYSTEM, TOOL_NONE };

const char *const stat_tool_events[] = {"duration_time", "user_time", "system_time", NULL};

static enum tool tool_named(const char *name, size_t length)
{
    enum tool tool = 0;
    while (tool < TOOL_NONE &&
           (strncmp(name, stat_tool_events[tool], length) != 0 || stat_tool_events[tool][length]))
        tool++;
    return tool;
}

static bool parse_kernel_events(const char *start, const char *end, event_list *events, struct error *err)
{
    char *list = xmemdup(start, (size_t)(end - start));
    bool parsed = events_parse(list, SYSFS_ROOT, events, err);
    free(list);
    return parsed;
}

bool stat_events_parse(const char *list, event_list *events, struct error *err)
{
    const char *pending = list;
    for (const char *word = list;; word++) {
        size_t length = strcspn(word, ",");
        bool is_tool = tool_named(word, length) != TOOL_NONE;
        if (is_tool) {
            if (pending < word && !parse_kernel_events(pending, word - 1, events, err))
                return false;
            VEC_PUSH(events, {.name = xmemdup(word, length), .reason = xstrdup("it is not the kernel's")});
            pending = word + length + 1;
        }
        word += length;
        if (!*word)
            return is_tool || parse_kernel_events(pending, word, events, err);
    }
}

static bool is_software(const struct event *event, uint64_t config)
{
    return event->part_count && event->parts[0].type == PERF_TYPE_SOFTWARE &&
           event->parts[0].config == config;
}

static enum stat_unit unit_of(const struct event *event)
{
    if (is_software(event, PERF_COUNT_SW_TASK_CLOCK) || is_software(event, PERF_COUNT_SW_CPU_CLOCK))
        return STAT_CPU_NS;
    return tool_named(event->name, strlen(event->name)) == TOOL_NONE ? STAT_EVENTS : STAT_NS;
}

/* A figure that needs no counter, or UNMEASURED. An unprivileged user gets context switches only this way. */
static uint64_t uncounted_figure(const struct stat_round *round, const struct event *event)
{
    enum tool tool = tool_named(event->name, strlen(event->name));
    if (tool == TOOL_DURATION)
        return round->elapsed_ns;
    if (!round->usage)
        return UNMEASURED;
    const uint64_t *of = round->usage->of;
    if (tool != TOOL_NONE)
        return of[tool == TOOL_USER ? USAGE_USER_NS : USAGE_SYS_NS];
    bool switches = is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES);
    return switches ? of[USAGE_VOLUNTARY_SWITCHES] + of[USAGE_INVOLUNTARY_SWITCHES] : UNMEASURED;
}

static void add_to_row(struct stat_row *row, const struct stat_round *round, size_t event)
{
    struct reading reading = counting_reading(round->counting, event, row->cpu);
    uint64_t figure = reading.reason ? uncounted_figure(round, &round->events->items[event]) : UNMEASURED;
    if (figure != UNMEASURED)
        reading = (struct reading){figure, round->elapsed_ns, round->elapsed_ns};
    row->unsupported = reading.running_ns ? NULL : reading.reason;
    row->user_only = reading.user_only;
    snprintf(row->cores, sizeof row->cores, "%s", reading.cores);
    row->scaled_unit = reading.unit;
    if (!reading_problem(&reading))
        series_add(&row->value, (double)reading_value(&reading) * (reading.scale > 0 ? reading.scale : 1));
    series_add(&row->enabled_ns, (double)reading.enabled_ns);
    series_add(&row->running_ns, (double)reading.running_ns);
}

void stat_report_add(struct stat_report *report, const struct stat_round *round)
{
    size_t next = 0;
    for (size_t i = 0; i < round->events->count; i++) {
        const struct event *event = &round->events->items[i];
        size_t rows = round->cpus && unit_of(event) != STAT_NS ? round->cpus->targets.count : 1;
        for (size_t target = 0; target < rows; target++) {
            int cpu = round->cpus ? round->cpus->targets.items[target].cpu : EVERY_CPU;
            if (!counting_covers(round->counting, i, cpu))
                continue;
            if (next == report->rows.count)
                VEC_PUSH(&report->rows, (struct stat_row){event->name, cpu, unit_of(event)});
            add_to_row(&report->rows.items[next++], round, i);
        }
    }
    series_add(&report->elapsed_ns, (double)round->elapsed_ns);
    report->has_usage = round->usage;
    if (round->usage) {
        report->user_ns = round->usage->of[USAGE_USER_NS];
        report->sys_ns = round->usage->of[USAGE_SYS_NS];
    }
}
