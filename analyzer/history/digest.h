/* The little that a history needs of each run, so that a recording can be closed once it is read. */
#pragma once

#include "analyzer/metrics/metric.h"
#include "analyzer/recording/recording.h"

struct history_metric {
    const char *key, *short_name, *label, *unit; /* the short name may be empty */
    double resolution;
    bool higher_is_better, exact;
    bool counted; /* exact, unless the program does something else each time */
    bool is_time; /* what the benchmark is mainly judged by */
};

struct digest_value {
    uint32_t metric; /* in the digest's `metrics` */
    const char *scope;
    double number;
};

/* Only `commit` may be NULL. */
struct digest_run {
    const char *id, *name, *commit;
    const char
        *path; /* of its recording; or of the file that it came from, if that was imported with others */
    const char *batch; /* the same for runs that were made together */
    bool in_series;    /* which then holds however long they took */
    const char *host, *hardware, *software;
    uint64_t unix_ns; /* or UNMEASURED */
    enum digest_use {
        USE_TIMED,
        USE_SAMPLED, /* slowed by a profile, so it counts only where there is no better run */
        USE_FAILED,  /* or cut short */
    } use;
    int exit_code; /* over 0 in a run that counts, if failures were to be ignored */
    size_t first_value, values;
};

/* Of one file. It owns its texts, and equal texts are one pointer. */
struct digest {
    const char *path;
    VEC(struct digest_run) runs;
    VEC(struct digest_value) values;
    VEC(struct history_metric) metrics;
    struct string_pool texts;
};

/* `wanted` holds keys or short names of metrics; if it is empty, the main ones are taken. */
struct digest digest_of(const struct recording *recording, const string_list *wanted);
void digest_free(struct digest *digest);
