/* The table of metrics. */
#include "analyzer/metrics/metric.h"

#include "common/base/text.h"

#include <math.h>

struct metric_source {
    const char *key, *label; /* for a family of metrics, formats that take the member's name */
    enum metric_unit unit;
    enum metric_rank rank;
    double resolution;
    double (*read)(const struct metric *metric, const struct run *run);
    enum usage_field field;
    /* For a family: appends the names of the run's members, which it borrows. */
    void (*members)(const struct run *run, string_list *names);
    const char *short_name;
};

static double figure(uint64_t value)
{
    return value == UNMEASURED ? NAN : (double)value;
}

static double read_wall(const struct metric *metric, const struct run *run)
{
    (void)metric;
    return figure(run->wall_ns);
}

static double read_cpu(const struct metric *metric, const struct run *run)
{
    (void)metric;
    return figure(usage_cpu_ns(&run->usage));
}

static double read_usage(const struct metric *metric, const struct run *run)
{
    return figure(run->usage.of[metric->source->field]);
}

static double read_tree_memory(const struct metric *metric, const struct run *run)
{
    (void)metric;
    return run->processes.count > 1 ? figure(run->tree_rss_bytes) : NAN;
}

static const struct code_summary *main_code(const struct metric *metric, const struct run *run)
{
    const struct process *process = run_main_process(run);
    return process && process->exe ? symbols_summary(metric->symbols, run, process->exe) : NULL;
}

static double read_code(const struct metric *metric, const struct run *run)
{
    const struct code_summary *code = main_code(metric, run);
    return code ? figure(code->text_bytes) : NAN;
}

static double read_counter(const struct metric *metric, const struct run *run)
{
    const struct counter *counter = counter_find(&run->counters, metric->member);
    return counter ? figure(counter->value) : NAN;
}

static void list_counters(const struct run *run, string_list *names)
{
    VEC_EACH (counter, &run->counters)
        VEC_PUSH(names, (char *)counter->name);
}

static double read_region(const struct metric *metric, const struct run *run)
{
    VEC_EACH (region, &run->regions)
        if (text_equal(region->name, metric->member))
            return figure(region->wall_ns);
    return NAN;
}

static void list_regions(const struct run *run, string_list *names)
{
    VEC_EACH (region, &run->regions)
        VEC_PUSH(names, (char *)region->name);
}

static const char *last_part(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* Over the selected processes: the largest of a peak, and the sum of anything else. */
static double read_gc(const struct metric *metric, const struct run *run)
{
    const char *name = metric->member ? metric->member : last_part(metric->key);
    bool peak = strstr(name, "peak") || strstr(name, "max");
    double total = NAN;
    VEC_EACH (process, &run->processes) {
        const struct gc *gc = (*process)->selected ? (*process)->gc : NULL;
        double value = gc && metric->member ? property_number(&gc->native, name) : NAN;
        for (int field = 0; gc && !metric->member && field < GC_FIGURES; field++)
            value = text_equal(gc_key(field), name) ? figure(gc->of[field]) : value;
        total = peak || isnan(total) || isnan(value) ? fmax(total, value) : total + value;
    }
    return total;
}

/* Of a runtime's own figures, those that are plainly counts of work. */
static void list_generations(const struct run *run, string_list *names)
{
    const struct process *process = run_main_process(run);
    if (!process || !process->gc)
        return;
    VEC_EACH (native, &process->gc->native)
        if (!isnan(property_as_number(native)) &&
            (text_ends_with(native->key, "_collections") || strstr(native->key, "promoted")))
            VEC_PUSH(names, (char *)native->key);
}

/* The kernel splits CPU time into user and system time by its tick, and counts resident pages in batches. */
#define TICK 4e6
#define PAGE_BATCH (256.0 * 1024)

static const struct metric_source sources[] = {
    {METRIC_WALL, "wall time", UNIT_NS, RANK_HEADLINE, 0, read_wall, .short_name = "time"},
    {METRIC_CPU, "CPU time", UNIT_NS, RANK_USUAL, 0, read_cpu, .short_name = "cpu"},
    {"user_ns", "user time", UNIT_NS, RANK_DETAIL, TICK, read_usage, USAGE_USER_NS},
    {METRIC_SYS, "system time", UNIT_NS, RANK_DETAIL, TICK, read_usage, USAGE_SYS_NS},
    {"regions.%s.wall_ns", "region %s", UNIT_NS, RANK_USUAL, 0, read_region, .members = list_regions},
    {METRIC_MEMORY, "peak memory", UNIT_BYTES, RANK_HEADLINE, PAGE_BATCH, read_usage, USAGE_MAX_RSS_BYTES,
     .short_name = "memory"},
    {"tree_rss_bytes", "memory of the tree", UNIT_BYTES, RANK_DETAIL, PAGE_BATCH, read_tree_memory},
    {METRIC_CODE, "code size", UNIT_BYTES, RANK_HEADLINE, 0, read_code, .short_name = "size"},
    {METRIC_COLLECTIONS, "GC collections", UNIT_COUNT, RANK_USUAL, 0, read_gc},
    {METRIC_PAUSES, "GC pauses", UNIT_NS, RANK_USUAL, 1e4, read_gc},
    {"gc.pause_max_ns", "longest GC pause", UNIT_NS, RANK_DETAIL, 1e5, read_gc},
    {METRIC_ALLOCATED, "allocated", UNIT_BYTES, RANK_USUAL, 0, read_gc},
    {"gc.peak_heap_bytes", "peak heap", UNIT_BYTES, RANK_DETAIL, 0, read_gc},
    {"gc.native.%s", "GC %s", UNIT_COUNT, RANK_DETAIL, 0, read_gc, .members = list_generations},
    {"counters.%s", "%s", UNIT_COUNT, RANK_DETAIL, 10, read_counter, .members = list_counters},
    {"major_faults", "major faults", UNIT_COUNT, RANK_DETAIL, 2, read_usage, USAGE_MAJOR_FAULTS},
    {"minor_faults", "minor faults", UNIT_COUNT, RANK_DETAIL, 10, read_usage, USAGE_MINOR_FAULTS},
    {"voluntary_switches", "waits", UNIT_COUNT, RANK_DETAIL, 10, read_usage, USAGE_VOLUNTARY_SWITCHES},
    {"read_bytes", "read from storage", UNIT_BYTES, RANK_DETAIL, 65536, read_usage, USAGE_READ_BYTES},
    {"write_bytes", "written to storage", UNIT_BYTES, RANK_DETAIL, 65536, read_usage, USAGE_WRITE_BYTES},
};

/* Metrics that differ from what their row above says. */
static const struct {
    const char *key;
    enum metric_unit unit;
    enum metric_rank rank;
    bool redundant;
} exceptions[] = {
    {"user_ns", UNIT_NS, RANK_DETAIL, true},
    {"counters.task-clock", UNIT_NS, RANK_DETAIL, true},
    {"counters.cpu-clock", UNIT_NS, RANK_DETAIL, true},
    {"counters.page-faults", UNIT_COUNT, RANK_DETAIL, true},
    {"counters.cycles", UNIT_COUNT, RANK_USUAL},
    {"counters.instructions", UNIT_COUNT, RANK_USUAL},
};

static void metric_free(struct metric *metric)
{
    free(metric->key);
    free(metric->label);
    free(metric->member);
}

static struct metric metric_new(const struct metric_source *source, const char *member,
                                struct symbols *symbols)
{
    struct metric metric = {
        .key = xformat(source->key, member),
        .label = xformat(source->label, member),
        .unit = source->unit,
        .rank = source->rank,
        .exact = source->read == read_code,
        .resolution = source->resolution,
        .source = source,
        .member = member ? xstrdup(member) : NULL,
        .symbols = symbols,
    };
    for (size_t i = 0; i < COUNT_OF(exceptions); i++) {
        if (text_equal(metric.key, exceptions[i].key)) {
            metric.unit = exceptions[i].unit;
            metric.rank = exceptions[i].rank;
            metric.redundant = exceptions[i].redundant;
        }
    }
    return metric;
}

static void add(metric_list *metrics, const struct metric_source *source, const char *member,
                struct symbols *symbols, const struct run *run)
{
    size_t at = 0;
    for (; at < metrics->count && metrics->items[at].source <= source; at++)
        if (metrics->items[at].source == source && (!member || text_equal(metrics->items[at].member, member)))
            return;
    struct metric metric = metric_new(source, member, symbols);
    /* What the user asked for, or expects, stays in the list to carry the reason for its absence. */
    if (!member && source->rank != RANK_HEADLINE && isnan(metric_read(&metric, run))) {
        metric_free(&metric);
        return;
    }
    VEC_PUSH(metrics, metric);
    memmove(metrics->items + at + 1, metrics->items + at, (metrics->count - 1 - at) * sizeof metric);
    metrics->items[at] = metric;
}

void metric_list_extend(metric_list *metrics, struct symbols *symbols, const struct run *run)
{
    for (const struct metric_source *source = sources; source < sources + COUNT_OF(sources); source++) {
        string_list members = {0};
        if (source->members)
            source->members(run, &members);
        else
            VEC_PUSH(&members, NULL);
        VEC_EACH (member, &members)
            add(metrics, source, *member, symbols, run);
        VEC_FREE(&members);
    }
}

const struct metric *metric_find(const metric_list *metrics, const char *key)
{
    VEC_EACH (metric, metrics) {
        const char *short_name =
            metric->source->read == read_counter ? metric->member : metric->source->short_name;
        if (text_equal(metric->key, key) || (short_name && text_equal(short_name, key)))
            return metric;
    }
    return NULL;
}

void metric_list_free(metric_list *metrics)
{
    VEC_EACH (metric, metrics)
        metric_free(metric);
    VEC_FREE(metrics);
}

double metric_read(const struct metric *metric, const struct run *run)
{
    double value = metric->source->read(metric, run);
    return isfinite(value) ? value : NAN;
}

const char *metric_missing_reason(const struct metric *metric, const struct run *run)
{
    const struct code_summary *code = metric->exact ? main_code(metric, run) : NULL;
    if (code && code->reason)
        return code->reason;
    const struct process *process = run_main_process(run);
    const property_list *reasons[] = {
        &run->unavailable,
        process && process->gc ? &process->gc->unavailable : NULL,
        process ? &process->unavailable : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        const char *name = metric->member ? metric->member : last_part(metric->key);
        const char *reason = reasons[i] ? unavailable_reason(reasons[i], name) : NULL;
        if (reason)
            return reason;
    }
    return "it is not in the recording";
}

struct human metric_human(const struct metric *metric, double value)
{
    static struct human (*const formats[])(double) = {human_ns, human_bytes, human_count};
    return formats[metric->unit](value);
}

const char *metric_unit_name(const struct metric *metric)
{
    static const char *const names[] = {"ns", "bytes", "count"};
    return names[metric->unit];
}
