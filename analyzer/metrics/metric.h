/* The figures that can be read from a run. A row added to metric.c shows up in every comparison and export.
 */
#pragma once

#include "analyzer/symbols/symbols.h"
#include "common/base/units.h"

enum metric_unit { UNIT_NS, UNIT_BYTES, UNIT_COUNT };

enum metric_rank {
    RANK_HEADLINE, /* always shown, and what a bare --fail-over guards */
    RANK_USUAL,    /* shown where it was measured */
    RANK_DETAIL,   /* shown when it changed */
};

#define METRIC_WALL "wall_ns"
#define METRIC_CPU "cpu_ns"
#define METRIC_SYS "sys_ns"
#define METRIC_MEMORY "max_rss_bytes"
#define METRIC_COLLECTIONS "gc.collections"
#define METRIC_PAUSES "gc.pause_total_ns"
#define METRIC_ALLOCATED "gc.allocated_bytes"
#define METRIC_CODE "code.text_bytes"

/* Less is better, for every metric. */
struct metric {
    char *key;   /* as in JSON: "wall_ns", "counters.cycles", "gc.collections", "regions.solve.wall_ns" */
    char *label; /* for people: "wall time" */
    enum metric_unit unit;
    enum metric_rank rank;
    bool exact;        /* a property of the build: one run tells it */
    bool redundant;    /* another metric says nearly the same, so a summary can do without it */
    double resolution; /* a difference no larger, in the metric's unit, means nothing */
    const struct metric_source *source;
    char *member; /* which counter or region, or NULL */
    struct symbols *symbols;
};
typedef VEC(struct metric) metric_list;

/* Adds the metrics of `run` that the list lacks, in the order of display. They borrow `symbols`. */
void metric_list_extend(metric_list *metrics, struct symbols *symbols, const struct run *run);
/* By key, or by a short name: "time", "cpu", "memory", "size" or a counter's. NULL if there is none. */
const struct metric *metric_find(const metric_list *metrics, const char *key);
void metric_list_free(metric_list *metrics);

/* NaN if the run did not measure it. */
double metric_read(const struct metric *metric, const struct run *run);
/* Why it did not. The text lives as long as the run. */
const char *metric_missing_reason(const struct metric *metric, const struct run *run);

struct human metric_human(const struct metric *metric, double value);
/* "ns", "bytes" or "count". */
const char *metric_unit_name(const struct metric *metric);
