/* The figures that can be read from a run. A row added to table.c shows up in `show`, `compare`, the exports
 * and the page. */
#pragma once

#include "analyzer/metrics/scope.h"
#include "analyzer/symbols/symbols.h"
#include "common/base/units.h"
#include "common/stats/summary.h"

/* The keys of the metrics that other code reasons about. */
#define METRIC_WALL "wall_ns"
#define METRIC_CPU "cpu_ns"
#define METRIC_SYS "sys_ns"
#define METRIC_RUNQUEUE "runqueue_ns"
#define METRIC_OVERLOAD "runqueue_others_ns"
#define METRIC_MEMORY "max_rss_bytes"
#define METRIC_COLLECTIONS "gc.collections"
#define METRIC_PAUSES "gc.pause_total_ns"
#define METRIC_ALLOCATED "gc.allocated_bytes"
#define METRIC_CODE "code.text_bytes"
#define METRIC_LOADED "code.loaded_bytes"
#define METRIC_INSTRUCTIONS "counters.instructions"
#define METRIC_REPORTED "reported." /* followed by the name of a harness's result */

/* As JSON names them. Any other unit, such as "Joules", is printed after a plain number. */
#define METRIC_NS "ns"
#define METRIC_BYTES "bytes"
#define METRIC_COUNT "count"

enum metric_rank {
    RANK_HEADLINE, /* always shown, and what a bare --fail-over guards */
    RANK_USUAL,    /* shown where it was measured */
    RANK_DETAIL,   /* shown when it changed */
};

enum metric_total {
    TOTAL_OF_RUN,  /* the run has the figure itself */
    TOTAL_SUM,     /* of its processes' figures */
    TOTAL_LARGEST, /* of them */
};

/* Of several reasons for having no number, the later one is the better to tell. */
enum value_state {
    VALUE_MEASURED,
    VALUE_NOT_APPLICABLE, /* there is no such thing in the run: no collector, no region of that name */
    VALUE_UNKNOWN,
    VALUE_WITHHELD, /* there are numbers, but they would mislead: a part is unknown, or scopes differ */
};

/* Its texts live as long as the run and the metric's list. */
struct metric_value {
    double number; /* NaN unless it was measured */
    enum value_state state;
    const char *reason; /* NULL if it was measured */
    struct metric_scope scope;
};

typedef VEC(const struct process *) process_list;

/* A row of the table, or in a list its copy. A row with `members` is a family, such as the counters: its key
 * and label are formats that take a member's name. */
struct metric {
    const char *key;   /* its path in JSON: "wall_ns", "counters.cycles", "gc.collections" */
    const char *label; /* for people: "wall time" */
    const char *unit;
    enum metric_rank rank;
    /* `process` is NULL for TOTAL_OF_RUN. The scope that it gives is completed by `covers`. */
    struct metric_value (*read)(const struct metric *metric, const struct run *run,
                                const struct process *process);
    int field; /* for a `read` that serves several rows */
    enum metric_total total;
    /* Appends the processes to total. Without it, they are the selected ones. */
    void (*parts)(const struct run *run, process_list *parts);
    enum metric_coverage covers;
    double resolution; /* a difference no larger, in the metric's unit, means nothing */
    double negligible; /* the same as a fraction, for one that is steadier than time; or 0 */
    bool higher_is_better;
    bool exact;      /* a property of the build: one run tells it */
    bool counted;    /* it hardly varies, so one run a side is enough for a verdict */
    bool expected;   /* every run lists it, if only with a reason */
    bool redundant;  /* another metric says nearly the same, so a comparison can do without it */
    bool own_layout; /* the summary of a run has a place for it, and so needs no plain row */

    const char *short_name; /* for --fail-over, or NULL */
    const char *column;     /* a headline metric's heading in the table of a suite; else its label is */
    struct {
        const char *opening, *more, *less;
    } clause; /* in a verdict: "it uses" 5% "more memory"; else its label is "higher" or "lower" */

    /* Appends the names of the run's members, which it borrows. */
    void (*members)(const struct run *run, string_list *names);
    /* Sets the fields in which a member differs from its family. */
    void (*describe)(struct metric *member, const struct run *run);

    /* These are set in a list. */
    const struct metric *row;
    const char *member; /* or NULL */
    struct symbols *symbols;
    struct string_pool *texts;
};

/* In the order of display, up to a zeroed row. */
extern const struct metric metric_table[];

/* For `read`: a figure, or else if it is UNMEASURED the reason, which may be NULL. */
struct metric_value value_of_figure(uint64_t figure, const char *reason);
struct metric_value value_absent(enum value_state state, const char *reason);

/* A vector with the texts of its metrics and their values. A zeroed one is empty. */
typedef struct {
    struct metric *items;
    size_t count, capacity;
    struct string_pool *texts;
} metric_list;

/* Adds the metrics of `run` that the list lacks, in the order of display. They borrow `symbols`. */
void metric_list_extend(metric_list *metrics, struct symbols *symbols, const struct run *run);
/* By key or by short name. NULL if there is none. */
const struct metric *metric_find(const metric_list *metrics, const char *key);
void metric_list_free(metric_list *metrics);

struct metric_value metric_read(const struct metric *metric, const struct run *run);

/* Appends the metric in each run to `numbers`: NaN where it was not measured, and everywhere if the scopes
 * differ. Returns a value whose scope, or whose reason, stands for all. */
struct metric_value metric_read_runs(const struct metric *metric, const struct run *const *runs, size_t count,
                                     number_list *numbers);

/* Why two values cannot be set side by side, or else the first. They are "in" what the roles name. */
struct metric_value metric_match(const struct metric *metric, struct metric_value a, const char *role_a,
                                 struct metric_value b, const char *role_b);

struct human metric_human(const struct metric *metric, double number);
struct human unit_human(const char *unit, double number);
