/* metadata.json and the step summary, laid out as ExecuTorch's bloaty_diff.py lays them out. */
#include "analyzer/render/export/size_report.h"

#include "analyzer/render/escape.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/size_table.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static json_t *rows_json(const struct size_table *table)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < table->total.child_count; i++) {
        const struct size_row *row = &table->total.children[i];
        json_t *object = json_object();
        json_put(object, table->query->sources[0].name, json_text(row->label));
        for (size_t column = 0; column < size_column_count(table); column++)
            json_put(object, size_column_name(table, column),
                     json_integer(size_column_bytes(table, row, column)));
        json_array_append_new(rows, object);
    }
    return rows;
}

static const struct {
    const char *prefix, *head, *base, *diff;
} figures[FIGURE_COUNT] = {
    [FIGURE_STRIPPED] = {""},
    [FIGURE_FLASH] = {"flash ", "flash_head", "flash_base", "flash_diff"},
    [FIGURE_RAM] = {"RAM ", "ram_head", "ram_base", "ram_diff"},
};

static const char base_lacks_memory[] = "the base's metadata has no flash or RAM";

const char *size_figure_prefix(enum size_figure figure)
{
    return figures[figure].prefix;
}

static void put_memory(json_t *metadata, const struct size_report *report)
{
    bool has_base = report->has_memory[SIDE_BASE];
    for (enum size_figure figure = FIGURE_FLASH; figure < FIGURE_COUNT; figure++) {
        json_int_t head = size_report_bytes(report, figure, SIDE_HEAD);
        json_int_t base = size_report_bytes(report, figure, SIDE_BASE);
        json_put(metadata, figures[figure].head, json_integer(head));
        if (!report->has_base)
            continue;
        json_put(metadata, figures[figure].base, has_base ? json_integer(base) : json_null());
        json_put(metadata, figures[figure].diff, has_base ? json_integer(head - base) : json_null());
    }
    json_put(metadata, report_memory_keys.head, rows_json(&report->memory.head));
    if (report->has_base)
        json_put(metadata, report_memory_keys.diff, has_base ? rows_json(&report->memory.diff) : json_null());
    if (report->has_base && !has_base)
        json_put(metadata, "unavailable",
                 json_pack("{ss ss}", "flash_base", base_lacks_memory, "ram_base", base_lacks_memory));
    if (report->memory.tally.regions[SIDE_HEAD].all.count)
        json_object_update_new(metadata, size_regions_json(&report->memory.head));
}

void size_report_print_metadata(const struct size_report *report, const struct size_report_caption *caption,
                                FILE *out)
{
    json_int_t head_bytes = size_report_bytes(report, FIGURE_STRIPPED, SIDE_HEAD);
    json_int_t base_bytes = size_report_bytes(report, FIGURE_STRIPPED, SIDE_BASE);
    json_t *metadata = json_pack("{so so so sI}", "job", json_text(caption->job), "binary_name",
                                 json_text(caption->binary_name), "head_sha", json_text(caption->head_sha),
                                 "stripped_head", head_bytes);
    for (size_t i = 0; i < LIST_COUNT; i++)
        json_put(metadata, report_keys[i].head, rows_json(&report->lists[i].head));
    if (report->has_base) {
        json_put(metadata, "stripped_base", json_integer(base_bytes));
        json_put(metadata, "stripped_diff", json_integer(head_bytes - base_bytes));
        for (size_t i = 0; i < LIST_COUNT; i++)
            json_put(metadata, report_keys[i].diff, rows_json(&report->lists[i].diff));
    }
    if (report->has_memory[SIDE_HEAD])
        put_memory(metadata, report);
    json_print(metadata, true, out);
    json_decref(metadata);
}

struct grouped_bytes grouped_bytes(int64_t bytes, bool as_change)
{
    struct grouped_bytes grouped = {{0}};
    char digits[24];
    int left = snprintf(digits, sizeof digits, "%" PRId64, bytes < 0 ? -bytes : bytes);
    char *at = stpcpy(grouped.text, bytes < 0 ? "-" : as_change && bytes ? "+" : "");
    for (const char *digit = digits; *digit; digit++) {
        *at++ = *digit;
        if (--left && left % 3 == 0)
            *at++ = ',';
    }
    return grouped;
}

/* As code, unless it has a character that would end the code or the cell. */
static void print_name(const char *before, const char *name, const char *after, FILE *out)
{
    struct buffer text = {0};
    bool as_code = *name && !strpbrk(name, "`|");
    (as_code ? escape_terminal : escape_markdown)(&text, name);
    fprintf(out, "%s%s%s%s%s", before, as_code ? "`" : "", buffer_text(&text), as_code ? "`" : "", after);
    buffer_free(&text);
}

static void print_buckets(const char *title, const struct size_table *table, FILE *out)
{
    fprintf(out, "\n### %s\n\n", title);
    if (table->total.child_count == 0) {
        fputs("_(nothing)_\n", out);
        return;
    }
    struct buffer source = {0};
    escape_markdown(&source, table->query->sources[0].name);
    fprintf(out, "| %s | vmsize | filesize |\n|---|---:|---:|\n", buffer_text(&source));
    buffer_free(&source);
    for (size_t i = 0; i < table->total.child_count; i++) {
        const struct size_row *row = &table->total.children[i];
        print_name("| ", row->label, " | ", out);
        fprintf(out, "%s | %s |\n", grouped_bytes(size_row_bytes(row, DOMAIN_VM), table->is_diff).text,
                grouped_bytes(size_row_bytes(row, DOMAIN_FILE), table->is_diff).text);
    }
}

/* Every line of the text opens with figures, so no label can close the fence. */
static void print_folded(const char *title, const struct size_table *table, FILE *out)
{
    fprintf(out, "\n<details><summary>%s</summary>\n\n```\n", title);
    size_print_text(table, SHOW_BOTH, out);
    fputs("```\n\n</details>\n", out);
}

void size_report_print_figure(const struct size_report *report, enum size_figure figure, const char *emphasis,
                              FILE *out)
{
    const char *prefix = figures[figure].prefix;
    int64_t head = size_report_bytes(report, figure, SIDE_HEAD);
    fprintf(out, "%.*s: %s%s bytes%s", (int)strlen(prefix) - 1, prefix, emphasis,
            grouped_bytes(head, false).text, emphasis);
    if (report->has_memory[SIDE_BASE])
        fprintf(out, " (%s from the base)",
                grouped_bytes(head - size_report_bytes(report, figure, SIDE_BASE), true).text);
    else if (report->has_base)
        fprintf(out, " (%s)", base_lacks_memory);
    fputc('\n', out);
}

static void print_totals(const struct size_report *report, const struct size_report_caption *caption,
                         FILE *out)
{
    int64_t head_bytes = size_report_bytes(report, FIGURE_STRIPPED, SIDE_HEAD);
    int64_t base_bytes = size_report_bytes(report, FIGURE_STRIPPED, SIDE_BASE);
    if (caption->head_sha)
        print_name("- head sha: ", caption->head_sha, "\n", out);
    fprintf(out, "- stripped head vm size: **%s bytes**\n", grouped_bytes(head_bytes, false).text);
    if (caption->has_own_buckets)
        fprintf(out, "- project source total (unstripped, bucketed, vm): **%s bytes**\n",
                grouped_bytes(report->own_vm_bytes, false).text);
    if (report->has_base)
        fprintf(out, "- change from the base's %s bytes: **%s bytes**\n",
                grouped_bytes(base_bytes, false).text, grouped_bytes(head_bytes - base_bytes, true).text);
    for (enum size_figure figure = FIGURE_FLASH; report->has_memory[SIDE_HEAD] && figure < FIGURE_COUNT;
         figure++) {
        fputs("- ", out);
        size_report_print_figure(report, figure, "**", out);
    }
    VEC_EACH (region, &report->memory.tally.regions[SIDE_HEAD].all) {
        print_name("- region ", region->name, ": ", out);
        fprintf(out, "**%s** of %s bytes used\n", grouped_bytes((int64_t)region->filled_bytes, false).text,
                grouped_bytes((int64_t)MIN(region->size_bytes, INT64_MAX), false).text);
    }
    VEC_EACH (limit, &caption->limits) {
        int64_t excess = size_report_bytes(report, limit->figure, SIDE_HEAD) - limit->bytes;
        fprintf(out, "- %sbudget of %s bytes: **%s %s bytes**\n", figures[limit->figure].prefix,
                grouped_bytes(limit->bytes, false).text, excess > 0 ? "exceeded by" : "met, with room for",
                grouped_bytes(llabs(excess), false).text);
    }
}

void size_report_print_summary(const struct size_report *report, const struct size_report_caption *caption,
                               FILE *out)
{
    fputs("## Size: ", out);
    if (caption->job)
        print_name("", caption->job, " / ", out);
    print_name("", caption->binary_name, "\n\n", out);
    print_totals(report, caption, out);
    /* The regions are among the totals. */
    struct size_table memory = report->largest_in_memory;
    memory.regions = (struct memory_regions[SIDE_COUNT]){0};
    if (report->has_memory[SIDE_HEAD])
        print_folded(memory.is_diff ? "Symbols whose flash or RAM changed most" : "Flash and RAM by symbol",
                     &memory, out);
    if (report->has_base) {
        print_buckets("Change from the base", &report->lists[LIST_GROUPS].diff, out);
        print_folded("Symbols that changed most", &report->largest_changes, out);
    }
    print_buckets("Per-bucket sizes (unstripped, all buckets)", &report->lists[LIST_GROUPS].head, out);
    print_folded("Full breakdown", &report->full.head, out);
    print_folded("Top project source symbols", &report->own.head, out);
    fputc('\n', out);
}
