/* A whole comparison: the model that text, JSON, Markdown and HTML all draw on. */
#pragma once

#include "analyzer/compare/change.h"
#include "analyzer/compare/conditions.h"
#include "analyzer/compare/why.h"

struct metric_change {
    const struct metric *metric;
    struct change change;
    const char *missing; /* why a side has no value, or NULL if both have */
    bool exceeded;       /* set by gate_apply */
};

/* One benchmark of the head against its base. */
struct pairing {
    const struct benchmark *base, *head;
    size_t rounds; /* in which both were timed back to back; 0 if they were not interleaved */
    VEC(struct metric_change) metrics; /* wall time first; empty if a side has no timed run */
    struct why why;
    condition_changes conditions;
    string_list warnings; /* sentences about this pairing alone */
};

/* A zeroed one gives the defaults. */
struct comparison_options {
    double margin;   /* see change_rules */
    size_t listings; /* how many functions of each pairing get their instructions */
};

struct comparison {
    struct benchmark_set base, head; /* `head` is empty if one recording holds both sides */
    metric_list metrics;
    VEC(struct pairing) pairings; /* at least one */
    VEC(const struct benchmark *) only_base, only_head;
    VEC(struct metric_change) means; /* geometric, across the pairings of a suite; else empty */
    double confidence; /* of each interval: above 0.95 in a suite, so that all of them hold together */
    double margin;
    string_list warnings; /* sentences about the whole: drift, different machines */
};

/* Takes over both sets, and leaves them zeroed; their recordings must outlive the result. With an empty
 * `head`, the first benchmark of `base` is the base of the others. Returns NULL if nothing can be compared.
 */
struct comparison *comparison_new(struct benchmark_set *base, struct benchmark_set *head,
                                  const struct comparison_options *options, struct error *err);
void comparison_free(struct comparison *comparison);

/* The change of the metric with this key, or NULL if a side did not measure it. */
const struct change *pairing_change(const struct pairing *pairing, const char *key);

/* The change whose verdict stands for the pairing: a regression, or else an improvement, or else the time.
 * NULL if it has none. */
const struct change *pairing_leading_change(const struct pairing *pairing);

/* Whether a summary should show this row: it is a leading metric, or it changed. */
bool metric_change_notable(const struct metric_change *row);

/* The verdict in a sentence: "./new is 11.5% slower than ./old". The caller frees it. */
NEVER_NULL char *pairing_headline(const struct pairing *pairing);
