/* The figures of `assay size-report`: one binary by buckets, and its change from a base. */
#pragma once

#include "analyzer/size/report/config.h"

enum report_list {
    LIST_SEGMENTS,
    LIST_SECTIONS,
    LIST_GROUPS,
    LIST_GROUPS_STRIPPED,
    LIST_SYMBOLS,
    LIST_COUNT
};

/* The keys of each list in metadata.json. */
extern const struct report_keys {
    const char *head, *diff;
} report_keys[LIST_COUNT];

struct size_report_request {
    const struct size_config *config;
    const char *source;         /* the custom source that gives the buckets */
    const string_list *buckets; /* the project's own */
    const char *strip_tool;
    const char *head, *base; /* the base is an ELF file, a metadata.json, or NULL */
};

struct report_view {
    struct size_query query;
    struct size_tally tally;
    struct size_table head, diff;
};

struct size_report {
    struct string_pool labels;
    struct report_view lists[LIST_COUNT]; /* of one level, with every row */
    struct report_view full, own;         /* nested, with the largest rows; they have no diff */
    bool has_base;
    struct size_table largest_changes; /* among the symbols */
    int64_t own_vm_bytes;
};

/* Fills a zeroed report, which borrows the configuration, must not move, and is freed whatever the result. */
MUST_CHECK bool size_report_make(struct size_report *report, const struct size_report_request *request,
                                 struct error *err);
void size_report_free(struct size_report *report);

/* The memory that the stripped file takes: the figure that a budget limits. */
static inline int64_t size_report_stripped_bytes(const struct size_report *report, enum size_side side)
{
    return report->lists[LIST_GROUPS_STRIPPED].tally.nodes.items[0].sides[side].bytes[DOMAIN_VM];
}

/* Adds the lists of an earlier metadata.json as the base; for size_report_make. */
MUST_CHECK bool size_report_read_base(struct size_report *report, const char *path,
                                      const struct file_view *text, struct error *err);
