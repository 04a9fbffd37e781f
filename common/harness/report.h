/* What a benchmark harness said that it measured. */
#pragma once

#include "common/base/map.h"
#include "common/wire/writer.h"

enum { REPORT_MOST_RESULTS = 20000, REPORT_MOST_NAME_BYTES = 4096 };

/* What the output says of where it was made. */
enum report_fact { FACT_COMMIT, FACT_DATE, FACT_PROGRAM, FACT_HOST, FACT_CPU, FACT_ARCH, REPORT_FACTS };

/* Outputs that were joined have one each. A fact that is not known is NULL. */
struct report_origin {
    const char *facts[REPORT_FACTS];
    bool has_results;
};

struct report_value {
    double number;
    size_t origin;
};

/* One figure of one benchmark. */
struct report_result {
    const char *benchmark;
    const char *figure; /* "B/op", or NULL for the benchmark's main figure */
    const char *unit;   /* "ns", "bytes", or as the harness calls it; empty for a plain number */
    bool higher_is_better;
    bool judged;       /* it stands for the time of the run */
    const char *scope; /* tells namesakes apart: a package, say; or NULL */
    const char *frame; /* part of the name of a function that is on the stack while it runs, or NULL */
    /* It ran between the arrivals of these two bytes of the output, if `end_offset` is not 0. */
    size_t begin_offset, end_offset;

    /* The report sets these. */
    const char *name;                /* "BenchmarkSum" or "BenchmarkSum:B/op", once the report is finished */
    VEC(struct report_value) values; /* one for each repetition */
    const char *reason;              /* why it has none */
    bool skipped;                    /* the harness itself passed over it */
    uint64_t begin_t, end_t;         /* for the caller: those two arrivals, or 0 */
};

/* A zeroed one is empty. It owns every text. */
struct report {
    const char *harness; /* or NULL */
    const char *problem; /* why its output could not be read, or NULL */
    VEC(struct report_result) results;
    VEC(struct report_origin) origins;
    double iterations; /* of all its benchmarks, or 0 or NaN if the harness does not say */
    bool overflowed;   /* a limit was passed */
    struct string_pool texts, keys;
};

void report_free(struct report *report);

/* Each adds to the result that `which` describes, and copies its texts. */
void report_add(struct report *report, struct report_result which, double number);
void report_add_missing(struct report *report, struct report_result which, const char *reason, bool skipped);

/* The result that `which` describes, or NULL. */
const struct report_result *report_find(const struct report *report, struct report_result which);

/* A fact about the results that follow. NULL and "" say nothing. */
void report_note(struct report *report, enum report_fact fact, const char *text);

/* Names the results. Fails if there were too many. It may be called again after more are added. */
MUST_CHECK bool report_finish(struct report *report, struct error *err);

/* The median of the repetitions, or NaN. */
double report_median(const struct report_result *result);

/* Writes the `reported` record. `numbers` has one for each result, NaN where there is none; with NULL, the
 * medians are written. */
void report_write(const struct report *report, const double *numbers, struct wire_writer *writer);
