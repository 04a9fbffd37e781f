/* A whole comparison: the model that text, JSON, Markdown and HTML all draw on. */
#pragma once

#include "analyzer/compare/pairing.h"

/* A zeroed one gives the defaults. */
struct comparison_options {
    double margin;   /* see change_rules */
    size_t listings; /* how many functions of each pairing get their instructions */
    struct why_options why;
    bool interim; /* the series goes on: the intervals hold at every look, and no causes are sought */
};

/* A later one overrides an earlier. */
enum gate_outcome { GATE_NONE, GATE_PASSED, GATE_UNDECIDED, GATE_UNCHECKED, GATE_EXCEEDED };

/* What gate_apply found, in sentences. */
struct gate {
    enum gate_outcome outcome;
    string_list breaches;  /* what is over its limit, or fails more often */
    string_list unchecked; /* what had to be checked, and has no figures */
    string_list unjudged;  /* what is neither clearly over its limit nor clearly under it */
    bool needs_runs;       /* more of them could settle one of those */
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
    struct gate gate;
};

/* Takes over both sets, and leaves them zeroed; their recordings must outlive the result. With an empty
 * `head`, the first benchmark of `base` is the base of the others. Returns NULL if nothing can be compared.
 */
struct comparison *comparison_new(struct benchmark_set *base, struct benchmark_set *head,
                                  const struct comparison_options *options, struct error *err);
void comparison_free(struct comparison *comparison);
