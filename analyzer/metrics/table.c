/* The table of metrics, and the readers of those that the model holds ready. */
#include "analyzer/metrics/code_size.h"
#include "analyzer/metrics/counters.h"
#include "analyzer/metrics/gc.h"
#include "analyzer/metrics/reported.h"
#include "analyzer/metrics/simulated.h"
#include "common/base/text.h"

#define READER(name)                                                                                         \
    static struct metric_value name(__attribute__((unused)) const struct metric *metric,                     \
                                    const struct run *run,                                                   \
                                    __attribute__((unused)) const struct process *process)

static struct metric_value figure_of(const struct run *run, uint64_t figure, const char *key)
{
    if (run_is_simulated(run))
        return value_absent(VALUE_NOT_APPLICABLE, SIMULATED_REASON);
    return value_of_figure(figure, unavailable_reason(&run->unavailable, key));
}

READER(read_wall)
{
    return figure_of(run, run->wall_ns, metric->key);
}

READER(read_cpu)
{
    return figure_of(run, usage_cpu_ns(&run->usage), usage_key(USAGE_USER_NS));
}

READER(read_usage)
{
    return figure_of(run, run->usage.of[metric->field], metric->key);
}

READER(read_runqueue)
{
    const char *reason = unavailable_reason(&run->unavailable, METRIC_RUNQUEUE);
    return value_of_figure(metric->field ? run->runqueue_others_ns : run->runqueue_ns,
                           reason ? reason
                                  : "it is read by 'assay run' without --lean, from 2 ms into a command");
}

READER(read_tree_memory)
{
    return run->processes.count > 1 ? figure_of(run, run->tree_rss_bytes, metric->key)
                                    : value_absent(VALUE_NOT_APPLICABLE, "there was only one process");
}

READER(read_region)
{
    VEC_EACH (region, &run->regions) {
        if (!text_equal(region->name, metric->member))
            continue;
        if (region->unmatched && region->wall_ns != UNMEASURED)
            return value_absent(VALUE_WITHHELD, "a begin or an end of the region is unmatched");
        return value_of_figure(region->wall_ns, unavailable_reason(&region->unavailable, "wall_ns"));
    }
    return value_absent(VALUE_NOT_APPLICABLE, NULL);
}

static void list_regions(const struct run *run, string_list *names)
{
    VEC_EACH (region, &run->regions)
        VEC_PUSH(names, (char *)region->name);
}

/* The kernel splits CPU time into user and system time by its tick, and counts resident pages in batches. */
#define TICK 4e6
#define PAGE_BATCH (256.0 * 1024)

#define USAGE(field) read_usage, field, .own_layout = true
#define GC(field, total) gc_read, field, total, gc_parts, .own_layout = true

const struct metric metric_table[] = {
    /* Loading a program from a longer path, or with more variables, takes a few thousand more. */
    {"simulated.%s", "%s", METRIC_COUNT, RANK_HEADLINE, simulated_read, .resolution = 5000,
     .negligible = 0.001, .counted = true, .short_name = "instructions",
     .clause = {"it runs", "more instructions", "fewer instructions"}, .members = simulated_list},
    {METRIC_WALL, "wall time", METRIC_NS, RANK_HEADLINE, read_wall, .covers = COVERS_COMMAND,
     .own_layout = true, .short_name = "time"},
    {METRIC_CPU, "CPU time", METRIC_NS, RANK_USUAL, read_cpu, .own_layout = true, .short_name = "cpu",
     .clause = {"it uses", "more CPU time", "less CPU time"}},
    {"user_ns", "user time", METRIC_NS, RANK_DETAIL, USAGE(USAGE_USER_NS), .resolution = TICK,
     .redundant = true},
    {METRIC_SYS, "system time", METRIC_NS, RANK_DETAIL, USAGE(USAGE_SYS_NS), .resolution = TICK},
    {METRIC_RUNQUEUE, "waiting for a CPU", METRIC_NS, RANK_DETAIL, read_runqueue, .resolution = TICK,
     .expected = true, .own_layout = true},
    {METRIC_OVERLOAD, "waiting behind other programs", METRIC_NS, RANK_DETAIL, read_runqueue, true,
     .resolution = TICK, .redundant = true, .own_layout = true},
    {"regions.%s.wall_ns", "region %s", METRIC_NS, RANK_USUAL, read_region, .own_layout = true,
     .members = list_regions},
    {METRIC_REPORTED "%s", "%s", METRIC_NS, RANK_HEADLINE, reported_read, .covers = COVERS_COMMAND,
     .own_layout = true, .members = reported_list, .describe = reported_describe},

    {METRIC_MEMORY, "peak memory", METRIC_BYTES, RANK_HEADLINE, USAGE(USAGE_MAX_RSS_BYTES),
     .resolution = PAGE_BATCH, .short_name = "memory", .column = "memory",
     .clause = {"it uses", "more memory", "less memory"}},
    {"tree_rss_bytes", "memory of the tree", METRIC_BYTES, RANK_DETAIL, read_tree_memory,
     .resolution = PAGE_BATCH, .own_layout = true},
    {METRIC_CODE, "code size", METRIC_BYTES, RANK_HEADLINE, code_read, .total = TOTAL_SUM,
     .parts = code_parts, .exact = true, .own_layout = true, .short_name = "size", .column = "code",
     .clause = {"its code is", "bigger", "smaller"}},
    {METRIC_LOADED, "loaded size", METRIC_BYTES, RANK_HEADLINE, code_read_loaded, .exact = true,
     .own_layout = true, .short_name = "size", .column = "loaded",
     .clause = {"what it loads is", "bigger", "smaller"}},

    {METRIC_COLLECTIONS, "GC collections", METRIC_COUNT, RANK_USUAL, GC(GC_COLLECTIONS, TOTAL_SUM)},
    {METRIC_PAUSES, "GC pauses", METRIC_NS, RANK_USUAL, GC(GC_PAUSE_TOTAL_NS, TOTAL_SUM), .resolution = 1e4},
    {"gc.pause_max_ns", "longest GC pause", METRIC_NS, RANK_DETAIL, GC(GC_PAUSE_MAX_NS, TOTAL_LARGEST),
     .resolution = 1e5},
    {METRIC_ALLOCATED, "allocated", METRIC_BYTES, RANK_USUAL, GC(GC_ALLOCATED_BYTES, TOTAL_SUM)},
    {"gc.peak_heap_bytes", "peak heap", METRIC_BYTES, RANK_DETAIL, GC(GC_PEAK_HEAP_BYTES, TOTAL_LARGEST)},
    {"gc.native.%s", "GC %s", METRIC_COUNT, RANK_DETAIL, GC(0, TOTAL_SUM), .members = gc_list_native},

    {"counters.%s", "%s", METRIC_COUNT, RANK_DETAIL, counter_read, .resolution = 10, .own_layout = true,
     .members = counters_list, .describe = counter_describe},
    {"major_faults", "major faults", METRIC_COUNT, RANK_DETAIL, USAGE(USAGE_MAJOR_FAULTS), .resolution = 2},
    {"minor_faults", "minor faults", METRIC_COUNT, RANK_DETAIL, USAGE(USAGE_MINOR_FAULTS), .resolution = 10},
    {"voluntary_switches", "waits", METRIC_COUNT, RANK_DETAIL, USAGE(USAGE_VOLUNTARY_SWITCHES),
     .resolution = 10},
    {"read_bytes", "read from storage", METRIC_BYTES, RANK_DETAIL, USAGE(USAGE_READ_BYTES),
     .resolution = 65536},
    {"write_bytes", "written to storage", METRIC_BYTES, RANK_DETAIL, USAGE(USAGE_WRITE_BYTES),
     .resolution = 65536},
    {0},
};
