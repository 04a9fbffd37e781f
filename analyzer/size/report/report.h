/* The figures of `assay size-report`: one binary by buckets, and its change from a base. */
#pragma once

#include "analyzer/size/report/budget.h"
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
} report_keys[LIST_COUNT], report_memory_keys;

struct size_report_request {
    const struct size_config *config;
    const char *source;         /* the custom source that gives the buckets */
    const string_list *buckets; /* the project's own */
    const char *strip_tool;
    const char *head, *base; /* the base is an ELF file, a metadata.json, or NULL */
    bool wants_memory;       /* flash and RAM, even if the head is a dynamically linked program */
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
    struct report_view memory; /* the flash and RAM of each symbol, and the regions */
    struct size_table largest_in_memory;
    bool has_memory[SIDE_COUNT];
};

/* Fills a zeroed report, which borrows the configuration, must not move, and is freed whatever the result. */
MUST_CHECK bool size_report_make(struct size_report *report, const struct size_report_request *request,
                                 struct error *err);
void size_report_free(struct size_report *report);

/* The figures that a budget limits. Flash and RAM are known only where the side `has_memory`. */
static inline int64_t size_report_bytes(const struct size_report *report, enum size_figure figure,
                                        enum size_side side)
{
    const struct report_view *view =
        figure == FIGURE_STRIPPED ? &report->lists[LIST_GROUPS_STRIPPED] : &report->memory;
    return view->tally.nodes.items[0].sides[side].bytes[figure == FIGURE_FLASH ? DOMAIN_FLASH : DOMAIN_VM];
}

/* Adds the lists of an earlier metadata.json as the base; for size_report_make. */
MUST_CHECK bool size_report_read_base(struct size_report *report, const char *path,
                                      const struct file_view *text, struct error *err);
