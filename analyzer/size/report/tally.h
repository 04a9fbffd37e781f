/* Adds up labelled bytes into a tree, with a level for each source. */
#pragma once

#include "analyzer/size/attribute/scan.h"

enum { SIZE_LEVEL_LIMIT = 16 };

enum size_side { SIDE_HEAD, SIDE_BASE, SIDE_COUNT };

struct size_figures {
    int64_t bytes[DOMAIN_COUNT];
    int64_t symbols; /* that start in these bytes, if they are counted */
};

static inline void size_figures_add(struct size_figures *sum, const struct size_figures *more)
{
    sum->bytes[DOMAIN_VM] += more->bytes[DOMAIN_VM];
    sum->bytes[DOMAIN_FILE] += more->bytes[DOMAIN_FILE];
    sum->symbols += more->symbols;
}

struct size_query {
    struct size_source sources[SIZE_LEVEL_LIMIT];
    size_t level_count;
    struct pattern *filter; /* keeps bytes of which any label matches, the segment's too; or NULL */
    bool counts_symbols;
    bool by_memory; /* the domains are DOMAIN_FLASH and DOMAIN_RAM, and the inputs must be exact */
};

struct size_node {
    uint32_t label, parent;
    uint32_t first_child, next_sibling; /* 0 if there is none */
    uint32_t next_namesake;             /* in the list of its label */
    struct size_figures sides[SIDE_COUNT];
};

enum { FILTER_UNTRIED, FILTER_MATCHES, FILTER_MISSES };

struct label_state {
    uint32_t first_node; /* of a short list: most labels have few nodes, which then need no hashing */
    uint8_t listed_count;
    uint8_t filter;
};

struct size_tally {
    const struct size_query *query;
    struct string_pool *labels;
    VEC(struct size_node) nodes; /* the first is the total */
    VEC(struct label_state) states;
    struct memory_regions regions[SIDE_COUNT]; /* empty without a linker's map */
    struct int_map later_nodes;                /* by parent and label */
    string_list warnings;                      /* of the debug files that could not be used */
    bool is_whole; /* every file was measured, even if a debug file that was given fits none */
};

/* Borrows both arguments; `labels` must be the scans' too. */
void size_tally_init(struct size_tally *tally, const struct size_query *query, struct string_pool *labels);
void size_tally_free(struct size_tally *tally);

MUST_CHECK bool size_tally_add(struct size_tally *tally, struct size_scan *scan, enum size_side side,
                               struct error *err);

/* Adds a row that was measured earlier to a tally of one level. */
void size_tally_add_row(struct size_tally *tally, const char *label, enum size_side side,
                        const struct size_figures *figures);
