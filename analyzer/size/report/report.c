/* Scans a binary once for all of a report's tables, and its stripped copy for one more. */
#include "analyzer/size/report/report.h"

#include "analyzer/size/report/linker_file.h"
#include "analyzer/size/report/strip.h"
#include "common/base/text.h"

enum { ROWS_SHOWN = 30 };

const struct report_keys report_keys[LIST_COUNT] = {
    [LIST_SEGMENTS] = {"segments_head", "segments_diff"},
    [LIST_SECTIONS] = {"sections_head", "sections_diff"},
    [LIST_GROUPS] = {"groups_head", "groups_diff"},
    [LIST_GROUPS_STRIPPED] = {"groups_head_stripped", "groups_diff_stripped"},
    [LIST_SYMBOLS] = {"symbols_head", "symbols_diff"},
};

const struct report_keys report_memory_keys = {"memory_head", "memory_diff"};

static bool open_view(struct size_report *report, struct report_view *view, const struct size_config *config,
                      const char *const *sources, struct error *err)
{
    size_tally_init(&view->tally, &view->query, &report->labels);
    for (; *sources; sources++)
        if (!size_query_add_source(&view->query, config, *sources, err))
            return false;
    return true;
}

static bool filter_by_buckets(struct size_query *query, const string_list *buckets, struct error *err)
{
    struct buffer any = {0};
    VEC_EACH (bucket, buckets)
        buffer_printf(&any, "%s\\Q%s\\E", any.size ? "|" : "", *bucket);
    query->filter = pattern_new(buffer_text(&any), err);
    buffer_free(&any);
    return query->filter != NULL;
}

static bool open_views(struct size_report *report, const struct size_report_request *request,
                       struct error *err)
{
    const char *groups = request->source;
    const char *const sources[LIST_COUNT][2] = {
        [LIST_SEGMENTS] = {"segments"},    [LIST_SECTIONS] = {"sections"},    [LIST_GROUPS] = {groups},
        [LIST_GROUPS_STRIPPED] = {groups}, [LIST_SYMBOLS] = {"shortsymbols"},
    };
    for (size_t i = 0; i < LIST_COUNT; i++)
        if (!open_view(report, &report->lists[i], request->config, sources[i], err))
            return false;
    report->memory.query.by_memory = true;
    return open_view(report, &report->memory, request->config, sources[LIST_SYMBOLS], err) &&
           open_view(report, &report->full, request->config,
                     (const char *[]){groups, "sections", "shortsymbols", NULL}, err) &&
           open_view(report, &report->own, request->config, (const char *[]){groups, "shortsymbols", NULL},
                     err) &&
           filter_by_buckets(&report->own.query, request->buckets, err);
}

static bool add_stripped(struct size_report *report, const char *path, const char *tool, enum size_side side,
                         struct error *err)
{
    /* Its debug file would bring the symbols back. */
    struct size_input input = {.debug_is_settled = true};
    struct size_scan *scan = size_input_open_stripped(&input, path, tool, err)
                                 ? size_scan_new(&input, &report->labels, err)
                                 : NULL;
    bool ok = scan && size_tally_add(&report->lists[LIST_GROUPS_STRIPPED].tally, scan, side, err);
    size_scan_free(scan);
    size_input_close(&input);
    return ok;
}

/* It takes a scan of its own, which has none of bloaty's habits. */
static bool add_memory(struct size_report *report, const char *path, const char *map, enum size_side side,
                       struct error *err)
{
    struct size_input input = {.is_exact = true};
    struct size_tally *tally = &report->memory.tally;
    struct size_scan *scan =
        size_input_open(&input, path, err) ? size_scan_new(&input, &report->labels, err) : NULL;
    report->has_memory[side] = scan && size_tally_add(tally, scan, side, err) &&
                               (!map || linker_file_read(&tally->regions[side], map, &input, err));
    size_scan_free(scan);
    size_input_close(&input);
    return report->has_memory[side];
}

static bool is_firmware(const struct size_input *input)
{
    return input->placement.is_static && input->placement.sections.count;
}

static bool add_binary(struct size_report *report, const char *path,
                       const struct size_report_request *request, enum size_side side, struct error *err)
{
    struct size_input input = {0};
    struct size_scan *scan =
        size_input_open(&input, path, err) ? size_scan_new(&input, &report->labels, err) : NULL;
    bool ok = scan != NULL;
    for (size_t i = 0; ok && i < LIST_COUNT; i++)
        ok = i == LIST_GROUPS_STRIPPED || size_tally_add(&report->lists[i].tally, scan, side, err);
    if (ok && side == SIDE_HEAD)
        ok = size_tally_add(&report->full.tally, scan, side, err) &&
             size_tally_add(&report->own.tally, scan, side, err);
    bool wants_memory =
        side == SIDE_HEAD ? request->wants_memory || is_firmware(&input) : report->has_memory[SIDE_HEAD];
    size_scan_free(scan);
    size_input_close(&input);
    return ok && (!wants_memory || add_memory(report, path, request->config->map, side, err)) &&
           add_stripped(report, path, request->strip_tool, side, err);
}

static bool add_base(struct size_report *report, const struct size_report_request *request, struct error *err)
{
    struct file_view view;
    if (!file_view_open(&view, request->base, err))
        return false;
    size_t blank = 0;
    while (blank < view.size && view.data[blank] && strchr(" \t\r\n", view.data[blank]))
        blank++;
    bool ok = blank < view.size && view.data[blank] == '{'
                  ? size_report_read_base(report, request->base, &view, err)
                  : add_binary(report, request->base, request, SIDE_BASE, err);
    file_view_close(&view);
    return ok;
}

static int64_t own_vm_bytes(const struct size_row *groups, const string_list *buckets)
{
    int64_t sum = 0;
    for (size_t i = 0; i < groups->child_count; i++) {
        bool own = false;
        VEC_EACH (bucket, buckets)
            own |= text_equal(*bucket, groups->children[i].label);
        sum += own ? size_row_bytes(&groups->children[i], DOMAIN_VM) : 0;
    }
    return sum;
}

bool size_report_make(struct size_report *report, const struct size_report_request *request,
                      struct error *err)
{
    if (!open_views(report, request, err) || !add_binary(report, request->head, request, SIDE_HEAD, err))
        return false;
    for (size_t i = 0; i < LIST_COUNT; i++)
        report->lists[i].head = size_table_make(&report->lists[i].tally, false, ORDER_BY_VM, 0);
    report->full.head = size_table_make(&report->full.tally, false, ORDER_BY_VM, ROWS_SHOWN);
    report->own.head = size_table_make(&report->own.tally, false, ORDER_BY_VM, ROWS_SHOWN);
    report->own_vm_bytes = own_vm_bytes(&report->lists[LIST_GROUPS].head.total, request->buckets);
    report->memory.head = size_table_make(&report->memory.tally, false, ORDER_BY_LARGER, 0);
    report->has_base = request->base != NULL;
    if (report->has_base && !add_base(report, request, err))
        return false;
    report->largest_in_memory =
        size_table_make(&report->memory.tally, report->has_memory[SIDE_BASE], ORDER_BY_LARGER, ROWS_SHOWN);
    if (!report->has_base)
        return true;
    report->memory.diff = size_table_make(&report->memory.tally, true, ORDER_BY_LARGER, 0);
    for (size_t i = 0; i < LIST_COUNT; i++)
        report->lists[i].diff = size_table_make(&report->lists[i].tally, true, ORDER_BY_VM, 0);
    report->largest_changes =
        size_table_make(&report->lists[LIST_SYMBOLS].tally, true, ORDER_BY_VM, ROWS_SHOWN);
    return true;
}

static void free_view(struct report_view *view)
{
    size_table_free(&view->head);
    size_table_free(&view->diff);
    size_tally_free(&view->tally);
    pattern_free(view->query.filter);
}

void size_report_free(struct size_report *report)
{
    for (size_t i = 0; i < LIST_COUNT; i++)
        free_view(&report->lists[i]);
    free_view(&report->full);
    free_view(&report->own);
    free_view(&report->memory);
    size_table_free(&report->largest_in_memory);
    size_table_free(&report->largest_changes);
    string_pool_free(&report->labels);
}
