/* The verdicts of a comparison: a table of metrics for one pairing, and of benchmarks for several. */
#include "analyzer/render/text/comparison.h"

#include "analyzer/compare/wording.h"
#include "common/base/text.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_PAIRINGS_IN_DETAIL = 5, LONGEST_NAME_AS_HEADING = 14 };

static enum tone tone_of(const struct change *change)
{
    static const enum tone tones[] = {TONE_WARN, TONE_DIM, TONE_GOOD, TONE_BAD};
    return change ? tones[change->verdict] : TONE_WARN;
}

static void add_interval(struct table *table, const struct metric_change *row)
{
    const struct change *c = &row->change;
    if (!row->missing && row->metric->exact && c->log_error == 0)
        table_cell(table, TONE_DIM, "exact");
    else if (!row->missing && c->delta_low == c->delta_high)
        table_cell(table, TONE_DIM, "no spread");
    else if (isnan(c->ratio_low) || isnan(c->ratio_high))
        table_cell(table, TONE_DIM, "%s", "");
    else
        table_cell(table, TONE_PLAIN, "%s … %s", human_change(c->ratio_low).text,
                   human_change(c->ratio_high).text);
}

/* Five cells: base, head, change, interval and verdict. */
static void add_change(struct table *table, const struct metric_change *row)
{
    const struct change *c = &row->change;
    table_cell(table, TONE_PLAIN, "%s", c->base.count ? metric_human(row->metric, c->base.median).text : "");
    table_cell(table, TONE_PLAIN, "%s", c->head.count ? metric_human(row->metric, c->head.median).text : "");
    table_cell(table, change_is_certain(c) ? tone_of(c) : TONE_PLAIN, "%s", human_change(c->ratio).text);
    add_interval(table, row);
    if (row->missing)
        table_cell(table, TONE_DIM, "not measured");
    else if (c->verdict == VERDICT_SAME && row->metric->resolution > DEFAULT_MARGIN * c->base.median &&
             !(c->ratio_low >= 1 - DEFAULT_MARGIN && c->ratio_high <= 1 + DEFAULT_MARGIN))
        table_cell(table, tone_of(c), "same, to %s", metric_human(row->metric, row->metric->resolution).text);
    else
        table_cell(table, tone_of(c), "%s%s", verdict_name(c->verdict),
                   row->exceeded ? ", over the limit" : "");
}

static void print_warnings(struct document *document, const string_list *warnings)
{
    VEC_EACH (warning, warnings)
        document_warning(document, *warning);
}

static void print_basis(struct document *document, const struct pairing *pairing)
{
    size_t base = pairing->base->timed.count, head = pairing->head->timed.count;
    if (pairing->rounds)
        document_line(document, TONE_DIM,
                      "Medians of %zu interleaved round%s; changes are measured within each round.",
                      pairing->rounds, plural(pairing->rounds));
    else
        document_line(document, TONE_DIM, "Medians of %zu run%s of the base and %zu of the head.", base,
                      plural(base), head);
    const struct change *wall = pairing_change(pairing, METRIC_WALL);
    if (wall && wall->verdict == VERDICT_INCONCLUSIVE && wall->more_runs)
        document_line(
            document, TONE_WARN, "The time is inconclusive: %s. It needs about %zu more runs of each.",
            isnan(wall->ratio_low) ? "there are too few runs" : "the runs vary too much", wall->more_runs);
}

/* What a line below the table says of a row, or NULL: why it is not there, or else its scope. */
static const char *remark_of(const struct metric_change *row, bool missing, bool everything)
{
    if (!everything && !metric_change_notable(row))
        return NULL;
    return missing ? row->missing : *row->scope.text ? row->scope.text : NULL;
}

/* One line for each run of metrics that share a remark. */
static void print_remarks(struct document *document, const struct pairing *pairing, bool missing,
                          bool everything)
{
    static const char *const openings[] = {"Scope", "Not measured", "Not measured", "Not compared"};
    struct buffer labels = {0};
    const struct metric_change *last = NULL;
    for (size_t i = 0; i <= pairing->metrics.count; i++) {
        const struct metric_change *row = i < pairing->metrics.count ? &pairing->metrics.items[i] : NULL;
        const char *remark = row ? remark_of(row, missing, everything) : "";
        if (!remark)
            continue;
        if (last && !text_equal(remark, remark_of(last, missing, everything))) {
            document_line(document, TONE_DIM, "%s: %s (%s).", openings[last->state], labels.data,
                          remark_of(last, missing, everything));
            buffer_truncate(&labels, 0);
        }
        if (row)
            buffer_printf(&labels, "%s%s", labels.size ? ", " : "", row->metric->label);
        last = row;
    }
    buffer_free(&labels);
}

static void print_metrics(struct document *document, const struct pairing *pairing, double confidence,
                          bool everything)
{
    const char *base = pairing->base->name, *head = pairing->head->name;
    bool by_name = !text_equal(base, head) && MAX(strlen(base), strlen(head)) <= LONGEST_NAME_AS_HEADING;
    char *interval = xformat("%s interval", human_confidence(confidence).text);
    struct table table = {.alignment = "Lrrrrl"};
    table_headings(&table, "", by_name ? base : "base", by_name ? head : "head", "change", interval,
                   "verdict");
    free(interval);
    VEC_EACH (row, &pairing->metrics) {
        if (!row->missing && (everything || metric_change_notable(row))) {
            table_cell(&table, TONE_PLAIN, "%s", row->metric->label);
            add_change(&table, row);
        }
    }
    document_table(document, &table);
    print_basis(document, pairing);
    print_remarks(document, pairing, false, everything);
    print_remarks(document, pairing, true, everything);
}

static void print_pairing(struct document *document, const struct comparison *comparison,
                          const struct pairing *pairing, bool everything)
{
    bool alone = comparison->pairings.count == 1;
    const struct change *leading = pairing_leading_change(pairing);
    char *headline = pairing_headline(pairing);
    if (alone || !document->markdown)
        document_title(document, change_is_certain(leading) ? tone_of(leading) : TONE_BOLD, headline);
    else
        document_open(document, true, "%s", headline);
    free(headline);
    if (pairing->metrics.count)
        print_metrics(document, pairing, comparison->confidence, everything);
    if (alone) {
        print_warnings(document, &comparison->warnings);
        print_warnings(document, &pairing->warnings);
    }
    why_print(document, pairing, everything);
    document_close(document, !alone);
}

/* Wall time, the first, has five. */
static bool has_column(const metric_list *metrics, const struct metric *metric)
{
    return metric > metrics->items && metric->rank == RANK_HEADLINE;
}

/* Adds the wall time's five cells, and one for each other headline metric, filled if it changed. */
static void add_benchmark_row(struct table *table, const metric_list *metrics,
                              const struct metric_change *rows, size_t count)
{
    add_change(table, rows);
    VEC_EACH (metric, metrics) {
        if (!has_column(metrics, metric))
            continue;
        const struct metric_change *row = rows;
        while (row < rows + count && row->metric != metric)
            row++;
        if (row == rows + count || row->missing)
            table_cell(table, TONE_DIM, "%s",
                       row < rows + count && row->state == VALUE_WITHHELD ? "n/a" : "");
        else if (change_is_certain(&row->change))
            table_cell(table, tone_of(&row->change), "%s", human_change(row->change.ratio).text);
        else
            table_cell(table, TONE_DIM, "%s", row->change.verdict == VERDICT_SAME ? "same" : "?");
    }
}

static void print_tally(struct document *document, const struct comparison *comparison)
{
    static const char *const words[] = {"inconclusive", "the same", "faster", "slower"};
    size_t counts[COUNT_OF(words)] = {0};
    VEC_EACH (pairing, &comparison->pairings) {
        const struct change *wall = pairing_change(pairing, METRIC_WALL);
        counts[wall ? wall->verdict : VERDICT_INCONCLUSIVE]++;
    }
    struct buffer text = {0};
    buffer_printf(&text, "%zu comparisons", comparison->pairings.count);
    const char *separator = ":";
    for (size_t verdict = COUNT_OF(words); verdict-- > 0;) {
        if (counts[verdict]) {
            buffer_printf(&text, "%s %zu %s", separator, counts[verdict], words[verdict]);
            separator = ",";
        }
    }
    document_title(document, counts[VERDICT_WORSE] ? TONE_BAD : TONE_BOLD, text.data);
    buffer_free(&text);
}

static void print_advice(struct document *document, const struct comparison *comparison)
{
    number_list needs = {0};
    VEC_EACH (pairing, &comparison->pairings) {
        const struct change *wall = pairing_change(pairing, METRIC_WALL);
        if (wall && wall->more_runs)
            VEC_PUSH(&needs, (double)wall->more_runs);
    }
    document_line(document, TONE_DIM,
                  "The intervals are widened so that all of them hold together 95 times in 100.");
    if (needs.count)
        document_line(document, TONE_WARN, "An inconclusive time needs about %.0f more runs of each side.",
                      ceil(summary_of(needs.items, needs.count).median));
    VEC_FREE(&needs);
}

static void print_benchmarks(struct document *document, const struct comparison *comparison)
{
    print_tally(document, comparison);
    char *interval = xformat("%s interval", human_confidence(comparison->confidence).text);
    struct table table = {.alignment = "Lrrrrl"};
    table_headings(&table, "benchmark", "base", "head", "time", interval, "verdict");
    struct buffer alignment = {0};
    buffer_puts(&alignment, table.alignment);
    VEC_EACH (metric, &comparison->metrics) {
        if (has_column(&comparison->metrics, metric)) {
            buffer_putc(&alignment, 'r');
            table_cell(&table, TONE_DIM, "%s", metric->column ? metric->column : metric->label);
        }
    }
    table.alignment = alignment.data;
    free(interval);
    VEC_EACH (pairing, &comparison->pairings) {
        const char *base = pairing->base->name, *head = pairing->head->name;
        bool one_name = text_equal(base, head);
        table_cell(&table, TONE_PLAIN, "%s%s%s", one_name ? "" : base, one_name ? "" : " → ", head);
        struct metric_change nothing = {comparison->metrics.items, .missing = ""};
        nothing.change.ratio = nothing.change.ratio_low = NAN;
        add_benchmark_row(&table, &comparison->metrics,
                          pairing->metrics.count ? pairing->metrics.items : &nothing, pairing->metrics.count);
    }
    if (comparison->means.count && text_equal(comparison->means.items->metric->key, METRIC_WALL)) {
        size_t of = comparison->means.items->benchmarks;
        table_cell(&table, TONE_BOLD,
                   of < comparison->pairings.count ? "geometric mean of %zu" : "geometric mean", of);
        add_benchmark_row(&table, &comparison->metrics, comparison->means.items, comparison->means.count);
    }
    document_table(document, &table);
    buffer_free(&alignment);
    print_advice(document, comparison);
}

static void print_unmatched(struct document *document, const char *side,
                            const struct benchmark *const *benchmarks, size_t count)
{
    struct buffer names = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", benchmarks[i]->name);
    if (count) {
        document_open(document, false, "Only in the %s", side);
        document_line(document, TONE_PLAIN, "%s", names.data);
    }
    buffer_free(&names);
}

/* Regressions first, and the largest of those first. */
static int interest_order(const void *left, const void *right)
{
    const struct pairing *const *a = left, *const *b = right;
    const struct change *x = pairing_leading_change(*a), *y = pairing_leading_change(*b);
    int order = ORDER(y->verdict, x->verdict);
    order = order ? order : ORDER(fmax(fabs(log(y->ratio)), 0), fmax(fabs(log(x->ratio)), 0));
    return order ? order : ORDER(*a, *b);
}

static void print_details(struct document *document, const struct comparison *comparison, bool everything)
{
    VEC(const struct pairing *) chosen = {0};
    VEC_EACH (pairing, &comparison->pairings)
        if (everything ? pairing_leading_change(pairing) != NULL
                       : change_is_certain(pairing_leading_change(pairing)))
            VEC_PUSH(&chosen, pairing);
    VEC_SORT(&chosen, interest_order);
    size_t shown = everything ? chosen.count : MIN(chosen.count, MOST_PAIRINGS_IN_DETAIL);
    for (size_t i = 0; i < shown; i++)
        print_pairing(document, comparison, chosen.items[i], everything);
    if (shown < chosen.count) {
        document_open(document, false, "%zu more changed", chosen.count - shown);
        document_line(document, TONE_DIM, "--all explains every one.");
    }
    VEC_FREE(&chosen);
}

/* One line, with the reason of the first benchmark. */
static void print_withheld(struct document *document, const struct comparison *comparison, size_t index)
{
    const struct pairing *first = NULL;
    size_t count = 0;
    VEC_EACH (pairing, &comparison->pairings)
        if (pairing->metrics.count && pairing->metrics.items[index].state == VALUE_WITHHELD)
            first = count++ ? first : pairing;
    if (first)
        document_line(document, TONE_DIM, "Not compared in %zu of them: %s (%s: %s).", count,
                      comparison->metrics.items[index].label, first->head->name,
                      first->metrics.items[index].missing);
}

static void print_suite(struct document *document, const struct comparison *comparison)
{
    print_benchmarks(document, comparison);
    for (size_t index = 0; index < comparison->metrics.count; index++)
        print_withheld(document, comparison, index);
    print_warnings(document, &comparison->warnings);
    VEC_EACH (pairing, &comparison->pairings) {
        VEC_EACH (warning, &pairing->warnings) {
            char *named = xformat("%s: %s", pairing->head->name, *warning);
            document_warning(document, named);
            free(named);
        }
    }
}

void comparison_print(struct document *document, const struct comparison *comparison, bool everything)
{
    bool alone = comparison->pairings.count == 1;
    if (alone)
        print_pairing(document, comparison, comparison->pairings.items, everything);
    else
        print_suite(document, comparison);
    print_unmatched(document, "base", comparison->only_base.items, comparison->only_base.count);
    print_unmatched(document, "head", comparison->only_head.items, comparison->only_head.count);
    if (!alone)
        print_details(document, comparison, everything);
}
