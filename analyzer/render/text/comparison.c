/* The verdicts of a comparison: a table of metrics for one pairing, and of benchmarks for several. */
#include "analyzer/render/text/comparison.h"

#include "analyzer/compare/advice.h"
#include "analyzer/compare/wording.h"
#include "analyzer/render/text/revisions.h"
#include "analyzer/render/text/verdict.h"
#include "common/base/text.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_PAIRINGS_IN_DETAIL = 5, MOST_CHANGES_LISTED = 30, LONGEST_NAME_AS_HEADING = 14 };

typedef VEC(const struct metric_change *) row_list;

static void print_warnings(struct document *document, const string_list *warnings)
{
    VEC_EACH (warning, warnings)
        document_warning(document, *warning);
}

static void print_basis(struct document *document, const struct pairing *pairing)
{
    size_t base = pairing->base->timed.count, head = pairing->head->timed.count;
    if (pairing->rounds)
        document_line(document, TONE_DIM, "Medians of %zu %s%s; changes are measured within each round.",
                      pairing->rounds,
                      run_is_duet(benchmark_example(pairing->head)) ? "duet round" : "interleaved round",
                      plural(pairing->rounds));
    else
        document_line(document, TONE_DIM, "Medians of %zu run%s of the base and %zu of the head.", base,
                      plural(base), head);
}

static void print_open_time(struct document *document, const struct pairing *pairing)
{
    const struct change *time = &pairing_time(pairing)->change;
    if (time->verdict == VERDICT_INCONCLUSIVE && time->more_runs)
        document_line(
            document, TONE_WARN, "The time is inconclusive: %s. It needs about %zu more runs of each.",
            isnan(time->ratio_low) ? "there are too few runs" : "the runs vary too much", time->more_runs);
    char *advice = pairing_advice(pairing);
    if (advice)
        document_line(document, TONE_WARN, "%s", advice);
    free(advice);
    if (pairing->self_timed && !run_is_imported(benchmark_example(pairing->head)))
        document_line(document, TONE_DIM,
                      "The command's own results are judged, and not the time of its process.");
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

static void print_rows(struct document *document, const struct pairing *pairing, double confidence,
                       const row_list *rows)
{
    const char *base = pairing->base->name, *head = pairing->head->name;
    bool by_name = !text_equal(base, head) && MAX(strlen(base), strlen(head)) <= LONGEST_NAME_AS_HEADING;
    char *interval = xformat("%s interval", human_confidence(confidence).text);
    struct table table = {.alignment = "Lrrrrl"};
    table_headings(&table, "", by_name ? base : "base", by_name ? head : "head", "change", interval,
                   "verdict");
    free(interval);
    VEC_EACH (row, rows) {
        table_cell(&table, TONE_PLAIN, "%s", (*row)->metric->label);
        change_add_cells(&table, *row);
    }
    document_table(document, &table);
}

static void print_metrics(struct document *document, const struct pairing *pairing, double confidence,
                          bool everything, bool with_advice)
{
    row_list rows = {0};
    VEC_EACH (row, &pairing->metrics)
        if (!row->missing && (everything || metric_change_notable(row)))
            VEC_PUSH(&rows, row);
    print_rows(document, pairing, confidence, &rows);
    VEC_FREE(&rows);
    print_basis(document, pairing);
    if (with_advice)
        print_open_time(document, pairing);
    print_remarks(document, pairing, false, everything);
    print_remarks(document, pairing, true, everything);
}

/* What is over its limit, then what else is worse, each in the table's order. */
static int row_order(const void *left, const void *right)
{
    const struct metric_change *const *a = left, *const *b = right;
    int order = ORDER((*b)->exceeded, (*a)->exceeded);
    order =
        order ? order : ORDER((*b)->change.verdict == VERDICT_WORSE, (*a)->change.verdict == VERDICT_WORSE);
    return order ? order : ORDER(*a, *b);
}

/* The time, and the leading rows that changed or that the gate did not pass. */
static void print_changed_rows(struct document *document, const struct pairing *pairing, double confidence)
{
    const struct metric_change *time = pairing_time(pairing);
    row_list rows = {0};
    VEC_EACH (row, &pairing->metrics) {
        bool leads = row->is_time || row->metric->rank != RANK_DETAIL;
        if (!row->missing &&
            (row == time || row->exceeded || row->undecided || (leads && change_is_certain(&row->change))))
            VEC_PUSH(&rows, row);
    }
    VEC_SORT(&rows, row_order);
    size_t count = rows.count;
    rows.count = MIN(count, MOST_CHANGES_LISTED);
    if (count)
        print_rows(document, pairing, confidence, &rows);
    if (rows.count < count)
        document_line(document, TONE_DIM, "… and %zu more.", count - rows.count);
    VEC_FREE(&rows);
    print_open_time(document, pairing);
}

static void print_pairing(struct document *document, const struct comparison *comparison,
                          const struct pairing *pairing, bool everything)
{
    bool alone = comparison->pairings.count == 1;
    const struct change *leading = pairing_leading_change(pairing);
    char *headline = pairing_headline(pairing);
    enum tone tone = change_is_certain(leading) ? change_tone(leading) : TONE_BOLD;
    if (alone || !document->markdown)
        verdict_print_title(document, &comparison->gate, tone, headline);
    else
        document_open(document, true, "%s", headline);
    free(headline);
    bool folds_metrics = alone && document->markdown && pairing->metrics.count;
    if (folds_metrics)
        print_changed_rows(document, pairing, comparison->confidence);
    else if (pairing->metrics.count)
        print_metrics(document, pairing, comparison->confidence, everything, true);
    if (alone) {
        print_warnings(document, &comparison->warnings);
        print_warnings(document, &pairing->warnings);
    }
    why_print(document, pairing, everything);
    if (folds_metrics) {
        document_open(document, true, "All metrics");
        print_metrics(document, pairing, comparison->confidence, everything, false);
    }
    document_close(document, !alone || folds_metrics);
}

/* The time has five. A family may have any number of members. */
static bool has_column(const metric_list *metrics, const struct metric *metric)
{
    return metric > metrics->items && metric->rank == RANK_HEADLINE && !metric->member;
}

/* Adds the time's five cells, and one for each other headline metric, filled if it changed. */
static void add_benchmark_row(struct table *table, const metric_list *metrics,
                              const struct metric_change *time, const struct metric_change *rows,
                              size_t count)
{
    change_add_cells(table, time);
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
            table_cell(table, change_tone(&row->change), "%s", human_change(row->change.ratio).text);
        else
            table_cell(table, TONE_DIM, "%s", row->change.verdict == VERDICT_SAME ? "same" : "?");
    }
}

static void print_tally(struct document *document, const struct comparison *comparison)
{
    static const char *const words[] = {"inconclusive", "the same", "faster", "slower"};
    size_t counts[COUNT_OF(words)] = {0};
    VEC_EACH (pairing, &comparison->pairings) {
        const struct metric_change *time = pairing_time(pairing);
        counts[time ? time->change.verdict : VERDICT_INCONCLUSIVE]++;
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
    verdict_print_title(document, &comparison->gate, counts[VERDICT_WORSE] ? TONE_BAD : TONE_BOLD, text.data);
    buffer_free(&text);
}

static void print_advice(struct document *document, const struct comparison *comparison)
{
    number_list needs = {0};
    char *advice = NULL;
    VEC_EACH (pairing, &comparison->pairings) {
        const struct metric_change *time = pairing_time(pairing);
        if (time && time->change.verdict == VERDICT_INCONCLUSIVE && time->change.more_runs)
            VEC_PUSH(&needs, (double)time->change.more_runs);
        advice = advice ? advice : pairing_advice(pairing);
    }
    if (needs.count)
        document_line(document, TONE_WARN, "An inconclusive time needs about %.0f more runs of each side.",
                      ceil(summary_of(needs.items, needs.count).median));
    if (advice)
        document_line(document, TONE_WARN, "%s", advice);
    free(advice);
    VEC_FREE(&needs);
}

/* `result` is the one of a harness that the row shows, or NULL. */
static void add_name(struct table *table, const struct pairing *pairing, const char *result)
{
    const char *base = pairing->base->name, *head = pairing->head->name;
    bool one_name = text_equal(base, head) || (pairing->base->base_of && pairing->head->is_head);
    table_cell(table, TONE_PLAIN, "%s%s%s%s%s", one_name ? "" : base, one_name ? "" : " → ", head,
               result ? ": " : "", result ?: "");
}

/* The mean of what is every benchmark's time, or NULL. */
static const struct metric_change *mean_time(const struct comparison *comparison)
{
    VEC_EACH (mean, &comparison->means)
        if (mean->is_time)
            return mean;
    return NULL;
}

static void print_benchmarks(struct document *document, const struct comparison *comparison)
{
    const struct metric_change *mean = mean_time(comparison);
    bool by_another =
        mean && mean->metric != comparison->metrics.items && mean->benchmarks == comparison->pairings.count;
    char *interval = xformat("%s interval", human_confidence(comparison->confidence).text);
    struct table table = {.alignment = "Lrrrrl"};
    table_headings(&table, "benchmark", "base", "head", by_another ? mean->metric->label : "time", interval,
                   "verdict");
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
        add_name(&table, pairing, pairing->self_timed ? pairing_time(pairing)->metric->member : NULL);
        struct metric_change nothing = {comparison->metrics.items, .missing = ""};
        nothing.change.ratio = nothing.change.ratio_low = nothing.change.ratio_high = NAN;
        add_benchmark_row(&table, &comparison->metrics,
                          pairing->metrics.count ? pairing_time(pairing) : &nothing,
                          pairing->metrics.count ? pairing->metrics.items : &nothing, pairing->metrics.count);
    }
    if (mean) {
        table_cell(&table, TONE_BOLD,
                   mean->benchmarks < comparison->pairings.count ? "geometric mean of %zu" : "geometric mean",
                   mean->benchmarks);
        add_benchmark_row(&table, &comparison->metrics, mean, comparison->means.items,
                          comparison->means.count);
    }
    document_table(document, &table);
    buffer_free(&alignment);
    document_line(document, TONE_DIM,
                  "The intervals are widened so that all of them hold together 95 times in 100.");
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

typedef VEC(const struct pairing *) pairing_list;

/* Those that changed, or with `everything` all that were compared. The caller frees the list. */
static pairing_list pairings_of_interest(const struct comparison *comparison, bool everything)
{
    pairing_list chosen = {0};
    VEC_EACH (pairing, &comparison->pairings)
        if (everything ? pairing_leading_change(pairing) != NULL
                       : change_is_certain(pairing_leading_change(pairing)))
            VEC_PUSH(&chosen, pairing);
    VEC_SORT(&chosen, interest_order);
    return chosen;
}

static void print_details(struct document *document, const struct comparison *comparison, bool everything)
{
    pairing_list chosen = pairings_of_interest(comparison, everything);
    size_t shown = everything ? chosen.count : MIN(chosen.count, MOST_PAIRINGS_IN_DETAIL);
    for (size_t i = 0; i < shown; i++)
        print_pairing(document, comparison, chosen.items[i], everything);
    if (shown < chosen.count && document->markdown) {
        document_line(document, TONE_DIM, "--all explains the other %zu too.", chosen.count - shown);
    } else if (shown < chosen.count) {
        document_open(document, false, "%zu more changed", chosen.count - shown);
        document_line(document, TONE_DIM, "--all explains every one.");
    }
    VEC_FREE(&chosen);
}

/* A row for each benchmark that changed, with its first cause. */
static void print_changes(struct document *document, const struct comparison *comparison)
{
    pairing_list changed = pairings_of_interest(comparison, false);
    size_t shown = MIN(changed.count, MOST_CHANGES_LISTED);
    bool has_causes = false;
    for (size_t i = 0; i < shown; i++)
        has_causes |= changed.items[i]->why.causes.count > 0;
    struct table table = {.alignment = has_causes ? "Llrrrrll" : "Llrrrrl"};
    table_headings(&table, "benchmark", "metric", "base", "head", "change", "interval", "verdict",
                   "first cause");
    for (size_t i = 0; i < shown; i++) {
        const struct pairing *pairing = changed.items[i];
        add_name(&table, pairing, NULL);
        table_cell(&table, TONE_PLAIN, "%s", pairing_leading_row(pairing)->metric->label);
        change_add_cells(&table, pairing_leading_row(pairing));
        if (has_causes)
            table_cell(&table, TONE_PLAIN, "%s",
                       pairing->why.causes.count ? pairing->why.causes.items->text : "");
    }
    if (shown)
        document_table(document, &table);
    table_free(&table);
    if (shown < changed.count)
        document_line(document, TONE_DIM, "… and %zu more changed.", changed.count - shown);
    VEC_FREE(&changed);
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

static void print_notes(struct document *document, const struct comparison *comparison)
{
    for (size_t index = 0; index < comparison->metrics.count; index++)
        print_withheld(document, comparison, index);
    if (!document->markdown)
        print_warnings(document, &comparison->warnings);
    VEC_EACH (pairing, &comparison->pairings) {
        VEC_EACH (warning, &pairing->warnings) {
            char *named = xformat("%s: %s", pairing->head->name, *warning);
            document_warning(document, named);
            free(named);
        }
    }
}

static void print_both_unmatched(struct document *document, const struct comparison *comparison)
{
    print_unmatched(document, "base", comparison->only_base.items, comparison->only_base.count);
    print_unmatched(document, "head", comparison->only_head.items, comparison->only_head.count);
}

static void print_suite(struct document *document, const struct comparison *comparison, bool everything)
{
    print_tally(document, comparison);
    print_benchmarks(document, comparison);
    print_advice(document, comparison);
    print_notes(document, comparison);
    print_both_unmatched(document, comparison);
    print_details(document, comparison, everything);
}

/* A reviewer reads the top, and what does not fit is cut from the end. */
static void print_suite_for_review(struct document *document, const struct comparison *comparison,
                                   bool everything)
{
    print_tally(document, comparison);
    print_changes(document, comparison);
    print_advice(document, comparison);
    print_warnings(document, &comparison->warnings);
    print_both_unmatched(document, comparison);
    print_details(document, comparison, everything);
    size_t warnings = 0;
    VEC_EACH (pairing, &comparison->pairings)
        warnings += pairing->warnings.count;
    document_open(document, true, warnings ? "All %zu benchmarks, and %zu warning%s" : "All %zu benchmarks",
                  comparison->pairings.count, warnings, plural(warnings));
    print_benchmarks(document, comparison);
    print_notes(document, comparison);
    document_close(document, true);
}

void comparison_print(struct document *document, const struct comparison *comparison, bool everything)
{
    if (comparison->pairings.count == 1) {
        print_pairing(document, comparison, comparison->pairings.items, everything);
        print_both_unmatched(document, comparison);
    } else {
        (document->markdown ? print_suite_for_review : print_suite)(document, comparison, everything);
    }
    revisions_print(document, comparison->pairings.items);
}
