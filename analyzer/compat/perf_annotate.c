/* Prints annotations in perf's layout. Scripts pair the lines of a coloured listing with those of a plain
 * one, so colour adds none. */
#include "analyzer/compat/perf_annotate.h"

#include "analyzer/profile/annotation.h"
#include "analyzer/render/escape.h"

#include <inttypes.h>

#define WARM_PERCENT 0.5
#define HOT_PERCENT 5.0

enum colour { PLAIN = 0, RED = 31, GREEN = 32, BLUE = 34, MAGENTA = 35 };

struct page {
    const struct perf_annotate_style *style;
    const struct profile *profile;
    const struct function *function;
    struct tally own, whole; /* the function's, and that of which percentages are */
    struct buffer text;
};

bool perf_annotate_percent_type(struct perf_annotate_style *style, const char *text, struct error *err)
{
    static const char *const types[] = {"local-period", "local-hits", "global-period", "global-hits"};
    style->global = text_starts_with(text, "global");
    style->by_hits = text_ends_with(text, "hits");
    return text_is_any(text, types, COUNT_OF(types)) ||
           fail(err, "--percent-type takes local-period, local-hits, global-period or global-hits, not '%s'",
                text);
}

static double percent_of(const struct page *page, struct tally part)
{
    uint64_t whole = page->style->by_hits ? page->whole.samples : page->whole.weight;
    return whole ? 100.0 * (double)(page->style->by_hits ? part.samples : part.weight) / (double)whole : 0;
}

static enum colour heat_of(double percent)
{
    return percent >= HOT_PERCENT ? RED : percent > WARM_PERCENT ? GREEN : PLAIN;
}

/* Escapes `text`, and frees it. */
static void put(struct page *page, enum colour colour, char *text)
{
    if (colour && page->style->colour)
        buffer_printf(&page->text, "\033[%dm", colour);
    escape_terminal(&page->text, text);
    buffer_puts(&page->text, colour && page->style->colour ? "\033[m" : "");
    free(text);
}

static char *place_of(const struct page *page, const char *before, const struct annotation_row *row)
{
    if (!row->file)
        return xformat("%s%s[%" PRIx64 "]", before, page->function->object, row->addr);
    return xformat("%s%s:%" PRIu32, before, page->style->full_paths ? row->file : path_base_name(row->file),
                   row->line);
}

static int by_line(const void *left, const void *right)
{
    const struct annotation_row *a = left, *b = right;
    return strcmp(a->file ?: "", b->file ?: "")
               ?: a->file ? ORDER(a->line, b->line)
                          : ORDER(a->addr, b->addr);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct annotation_row *a = left, *b = right;
    return ORDER(b->self.weight, a->self.weight) ?: by_line(a, b);
}

static bool holds_samples(const struct annotation_row *row)
{
    return row->kind == ANNOTATION_INSTRUCTION || row->kind == ANNOTATION_LINE;
}

static void put_line_summary(struct page *page, const struct annotation *annotation)
{
    VEC(struct annotation_row) lines = {0};
    VEC_EACH (row, &annotation->rows)
        if (holds_samples(row) && row->self.samples)
            VEC_PUSH(&lines, *row);
    VEC_SORT(&lines, by_line);
    size_t kept = 0;
    VEC_EACH (line, &lines) {
        if (kept && by_line(&lines.items[kept - 1], line) == 0)
            tally_add(&lines.items[kept - 1].self, line->self);
        else
            lines.items[kept++] = *line;
    }
    lines.count = kept;
    VEC_SORT(&lines, heaviest_first);
    buffer_puts(&page->text, "\nSorted summary for file ");
    escape_terminal(&page->text, page->function->path ?: page->function->object);
    buffer_puts(&page->text, "\n----------------------------------------------\n\n");
    if (!lines.count || percent_of(page, lines.items[0].self) <= WARM_PERCENT)
        buffer_printf(&page->text, " Nothing higher than %.1f%%\n", WARM_PERCENT);
    VEC_EACH (line, &lines) {
        double percent = percent_of(page, line->self);
        if (percent <= WARM_PERCENT)
            break;
        put(page, heat_of(percent), xformat(" %7.2f", percent));
        put(page, heat_of(percent), place_of(page, " ", line));
        buffer_putc(&page->text, '\n');
    }
    VEC_FREE(&lines);
}

static int figure_width(const struct page *page)
{
    return page->style->periods ? 12 : 8;
}

static void put_heading(struct page *page)
{
    const struct perf_annotate_style *style = page->style;
    size_t start = page->text.size;
    buffer_printf(&page->text, " %-*s|\t", figure_width(page),
                  style->periods         ? "Period"
                  : style->sample_counts ? "Samples"
                                         : "Percent");
    put(page, PLAIN,
        xformat("Source code & Disassembly of %s for %s (%" PRIu64 " samples, percent: %s %s)",
                style->full_paths && page->function->path ? page->function->path : page->function->object,
                page->profile->stream.event, page->own.samples, style->global ? "global" : "local",
                style->by_hits ? "hits" : "period"));
    size_t width = page->text.size - start;
    buffer_putc(&page->text, '\n');
    while (width--)
        buffer_putc(&page->text, '-');
    buffer_printf(&page->text, "\n%*s :\n%*s : ", figure_width(page), "", figure_width(page), "");
    put(page, PLAIN, xformat("     %016" PRIx64 " <%s>:", page->function->addr, page->function->name));
    buffer_putc(&page->text, '\n');
}

/* `named` is the last row that was followed by its line. */
static void put_row(struct page *page, const struct annotation_row *row, const struct annotation_row **named)
{
    const struct perf_annotate_style *style = page->style;
    double percent = percent_of(page, row->self);
    put(page, holds_samples(row) ? heat_of(percent) : PLAIN,
        !holds_samples(row)    ? xformat("%*s", figure_width(page), "")
        : style->periods       ? xformat(" %11" PRIu64, row->self.weight)
        : style->sample_counts ? xformat(" %7" PRIu64, row->self.samples)
                               : xformat(" %7.2f", percent));
    buffer_puts(&page->text, " : ");
    if (row->kind == ANNOTATION_INSTRUCTION) {
        put(page, MAGENTA, xformat("  %" PRIx64 ":", row->addr));
        put(page, BLUE, xformat("   %s", row->text));
    } else {
        put(page, PLAIN, xformat("%-4" PRIu32 " %s", row->line, row->text ?: ""));
    }
    if (style->line_summary && row->kind == ANNOTATION_INSTRUCTION && percent > WARM_PERCENT &&
        (!*named || by_line(*named, row) != 0)) {
        put(page, heat_of(percent), place_of(page, " // ", row));
        *named = row;
    }
    buffer_putc(&page->text, '\n');
}

static void print_function(const struct profile *profile, uint32_t index,
                           const struct perf_annotate_style *style, FILE *out, string_list *warnings)
{
    struct tally own = profile->costs[index].self;
    struct page page = {style, profile, &profile->functions.items[index], own,
                        style->global ? profile->stream.all : own};
    struct annotation annotation =
        annotation_build_in(profile, index, style->intel_syntax ? SYNTAX_INTEL : SYNTAX_ATT);
    if (!annotation.reason) {
        if (style->line_summary)
            put_line_summary(&page, &annotation);
        put_heading(&page);
        const struct annotation_row *named = NULL;
        VEC_EACH (row, &annotation.rows)
            if (holds_samples(row) || (row->text && !style->no_source))
                put_row(&page, row, &named);
        fputs(buffer_text(&page.text), out);
    } else if (style->symbol) {
        string_list_add(warnings, "cannot annotate %s: %s", page.function->name, annotation.reason);
    }
    string_list_extend(warnings, &annotation.warnings);
    annotation_free(&annotation);
    buffer_free(&page.text);
}

static bool is_wanted(const struct profile *profile, uint32_t index, const struct perf_annotate_style *style)
{
    const struct function *function = &profile->functions.items[index];
    const char *symbol = profile_symbol_name(profile, index);
    const char *names[] = {function->name, function->identity, symbol ?: function->name};
    return profile->costs[index].self.samples &&
           (!style->symbol || text_is_any(style->symbol, names, COUNT_OF(names))) &&
           (perf_list_admits(style->objects, function->object) ||
            (function->path && perf_list_admits(style->objects, function->path)));
}

void perf_annotate_print(const struct perf_data *data, const struct perf_annotate_style *style, FILE *out,
                         string_list *warnings)
{
    bool found = false;
    VEC_EACH (profile, &data->profiles) {
        VEC_EACH (index, &(*profile)->hottest) {
            if (!is_wanted(*profile, *index, style))
                continue;
            print_function(*profile, *index, style, out, warnings);
            found = true;
        }
    }
    if (!found)
        string_list_add(warnings, "there are no samples in %s", style->symbol ?: style->objects ?: "any function");
}
