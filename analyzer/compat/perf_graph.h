/* The call graph that `perf report --stdio` draws below a row. */
#pragma once

#include "analyzer/profile/profile.h"

#include <stdio.h>

struct perf_graph_style {
    enum { GRAPH_NONE, GRAPH_TREE, GRAPH_FLAT, GRAPH_FOLDED, GRAPH_FRACTAL } form;
    enum { GRAPH_USUAL_ORDER, GRAPH_CALLER_FIRST, GRAPH_CALLEE_FIRST } order;
    enum { GRAPH_PERCENT, GRAPH_PERIOD, GRAPH_COUNT } figure;
    double least_percent;  /* of the whole profile, or in a fractal of the branch above */
    uint64_t branch_limit; /* at each fork, or 0 */
};

/* Changes what the value of -g names, and leaves the rest. */
MUST_CHECK bool perf_graph_style_parse(struct perf_graph_style *style, const char *text, struct error *err);

/* Added to the index of a function where it was inlined. */
#define PERF_INLINED (UINT32_C(1) << 31)

/* Samples with the same functions on their stack, in the order in which those are drawn. */
struct perf_chain {
    const uint32_t *functions; /* borrowed */
    size_t length;             /* at least 1 */
    struct tally sum;
};
typedef VEC(struct perf_chain) perf_chain_list;

/* Reorders `chains`. A tree that starts with the function called `heading`, which may be NULL, omits that. */
void perf_graph_print(const struct perf_graph_style *style, const struct profile *profile,
                      perf_chain_list *chains, const char *heading, FILE *out);
