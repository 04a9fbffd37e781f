/* Derives a ratio to another event where perf has one, and otherwise a rate for each second of CPU time. */
#include "launcher/compat/stat_metric.h"

#include "common/base/clock.h"

#include <string.h>

static const struct ratio {
    const char *event, *divisor, *unit;
    int decimals;
    bool percent;
} ratios[] = {
    {"cycles", "task-clock", "GHz", 3},
    {"cycles", "cpu-clock", "GHz", 3},
    {"instructions", "cycles", " insn per cycle", 2},
    {"branch-misses", "branches", "of all branches", 2, true},
    {"cache-misses", "cache-references", "of all cache refs", 2, true},
    {"L1-dcache-load-misses", "L1-dcache-loads", "of all L1-dcache accesses", 2, true},
    {"L1-icache-load-misses", "L1-icache-loads", "of all L1-icache accesses", 2, true},
    {"dTLB-load-misses", "dTLB-loads", "of all dTLB cache accesses", 2, true},
    {"iTLB-load-misses", "iTLB-loads", "of all iTLB cache accesses", 2, true},
    {"LLC-load-misses", "LLC-loads", "of all LL-cache accesses", 2, true},
};

/* Modifiers such as ":u" do not change which event it is. */
static bool is_event(const struct stat_row *row, const char *name)
{
    size_t length = strcspn(row->event, ":");
    return strlen(name) == length && memcmp(row->event, name, length) == 0;
}

/* The count of an event on the same CPU and kinds of core as `row`, or 0. */
static double count_beside(const struct stat_report *report, const struct stat_row *row, const char *name)
{
    VEC_EACH (other, &report->rows)
        if (other->cpu == row->cpu && other->value.count && is_event(other, name) &&
            strcmp(other->cores, row->cores) == 0)
            return other->value.mean;
    return 0;
}

static struct stat_metric rate_of(double count, double cpu_ns)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    double rate = count * NS_PER_SECOND / cpu_ns;
    size_t unit = 0;
    for (; rate > 1000 && unit + 1 < COUNT_OF(units); unit++)
        rate /= 1000;
    return (struct stat_metric){rate, units[unit], 3};
}

struct stat_metric stat_metric_of(const struct stat_report *report, const struct stat_row *row)
{
    if (!row->value.count)
        return (struct stat_metric){0};
    if (row->unit == STAT_CPU_NS)
        return (struct stat_metric){row->value.mean / report->elapsed_ns.mean, "CPUs utilized", 3};
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
        double divisor = is_event(row, ratio->event) ? count_beside(report, row, ratio->divisor) : 0;
        if (divisor > 0)
            return (struct stat_metric){row->value.mean / divisor * (ratio->percent ? 100 : 1), ratio->unit,
                                        ratio->decimals, ratio->percent};
    }
    double cpu_ns = count_beside(report, row, "task-clock");
    if (cpu_ns <= 0)
        cpu_ns = count_beside(report, row, "cpu-clock");
    return cpu_ns > 0 ? rate_of(row->value.mean, cpu_ns) : (struct stat_metric){0};
}
