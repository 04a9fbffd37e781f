/* The two kinds of report: of benchmarks, each with its history, and of a comparison. */
#include "analyzer/report/report.h"

#include "analyzer/compare/wording.h"
#include "analyzer/render/json/comparison.h"
#include "analyzer/report/parts.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

bool report_is_one_series(const struct benchmark_set *set)
{
    if (set->benchmarks.count < 2)
        return false;
    const char *first = run_meta(set->benchmarks.items[0].runs.items[0], META_SERIES);
    VEC_EACH (benchmark, &set->benchmarks) {
        VEC_EACH (run, &benchmark->runs) {
            const char *series = run_meta(*run, META_SERIES);
            if (!first || !series || !text_equal(series, first))
                return false;
        }
    }
    return true;
}

/* Frees `title`. */
static struct page *begin(const struct report_options *options, char *title, FILE *out)
{
    struct page *page = page_begin(options->title ? options->title : title, out);
    page_put(page, "heading", json_text(options->title));
    free(title);
    return page;
}

/* "bdd.22 · AMD EPYC 7763 · gcc 12.2.0 · -O2", or "12 benchmarks" */
static char *title_of(const struct benchmark_set *set, const struct history *history)
{
    if (set->benchmarks.count != 1)
        return xformat("%zu benchmarks", set->benchmarks.count);
    struct buffer title = {0};
    buffer_puts(&title, set->benchmarks.items[0].name);
    batch_list batches = batches_of(set->benchmarks.items, set->symbols, history);
    const struct benchmark *latest = batch_benchmark(&batches.items[batches.count - 1]);
    json_t *subject = report_subject(set->symbols, latest->profiled.count ? latest->profiled.items[0]
                                                                          : benchmark_example(latest));
    const char *key;
    json_t *part;
    json_object_foreach (subject, key, part)
        buffer_printf(&title, " · %s", json_string_value(part));
    json_decref(subject);
    batches_free(&batches);
    return buffer_take(&title);
}

struct listed_set {
    const struct report_context *context;
    const struct benchmark_set *set;
    const struct history *history;
};

/* The latest batch in full, and the figures of all. */
static json_t *benchmark_with_history(void *shared, size_t index)
{
    const struct listed_set *listed = shared;
    const struct report_context *context = listed->context;
    const struct benchmark *benchmark = &listed->set->benchmarks.items[index];
    const struct history *history = listed->history;
    batch_list batches = batches_of(benchmark, context->symbols, history);
    const struct benchmark_set *latest = &batches.items[batches.count - 1].set;
    json_t *json = report_benchmark(context, &latest->benchmarks.items[0], &latest->metrics);
    json_put(json, "history", report_batches(context->page, &batches));
    json_put(json, "changes", report_trend_changes(history_find(history, benchmark->name), &batches));
    batches_free(&batches);
    return json;
}

void report_write_benchmarks(const struct benchmark_set *set, const struct history *history,
                             const struct report_options *options, FILE *out)
{
    struct page *page = begin(options, title_of(set, history), out);
    struct report_context context = {.page = page,
                                     .warnings = options->warnings,
                                     .query = options->query,
                                     .symbols = set->symbols,
                                     .benchmark_count = set->benchmarks.count};
    page_put(page, "damage", report_damage(&set, 1));
    page_put(page, "order_notes", json_texts(&history->warnings));
    page_put_list(page, "benchmarks", set->benchmarks.count, benchmark_with_history,
                  &(struct listed_set){&context, set, history});
    page_end(page);
}

/* Where a benchmark is in the page: the base's come first, then the head's. */
static size_t position_of(const struct comparison *comparison, const struct benchmark *benchmark)
{
    const struct benchmark_set *base = &comparison->base, *head = &comparison->head;
    if (benchmark_find(base, benchmark->name) == benchmark)
        return (size_t)(benchmark - base->benchmarks.items);
    return base->benchmarks.count + (size_t)(benchmark - head->benchmarks.items);
}

struct listed_comparison {
    struct report_context *context;
    const struct comparison *comparison;
    const struct benchmark **bases; /* of each position; the pairings fill it in */
};

static json_t *listed_pairing(void *shared, size_t index)
{
    const struct listed_comparison *listed = shared;
    const struct pairing *pairing = &listed->comparison->pairings.items[index];
    size_t head = position_of(listed->comparison, pairing->head);
    listed->bases[head] = pairing->base;
    return report_pairing(listed->context->page, pairing, position_of(listed->comparison, pairing->base),
                          head);
}

static json_t *listed_side(void *shared, size_t position)
{
    const struct listed_comparison *listed = shared;
    size_t first_head = listed->comparison->base.benchmarks.count;
    const struct benchmark_set *set =
        position < first_head ? &listed->comparison->base : &listed->comparison->head;
    listed->context->symbols = set->symbols;
    listed->context->base = listed->bases[position];
    return report_benchmark(listed->context,
                            &set->benchmarks.items[position - (position < first_head ? 0 : first_head)],
                            &set->metrics);
}

void report_write_comparison(const struct comparison *comparison, const struct report_options *options,
                             FILE *out)
{
    const struct benchmark_set *sets[] = {&comparison->base, &comparison->head};
    size_t count = comparison->pairings.count;
    struct page *page = begin(
        options,
        count == 1 ? pairing_headline(comparison->pairings.items) : xformat("%zu comparisons", count), out);
    struct report_context context = {
        .page = page,
        .warnings = options->warnings,
        .query = options->query,
        .benchmark_count = comparison->base.benchmarks.count + comparison->head.benchmarks.count,
        .with_identities = true,
    };
    page_put(page, "damage", report_damage(sets, COUNT_OF(sets)));
    page_put(page, "comparison", comparison_totals_json(comparison));
    page_put(page, "first_head", json_figure(comparison->base.benchmarks.count));

    struct listed_comparison listed = {&context, comparison,
                                       xcalloc(context.benchmark_count, sizeof *listed.bases)};
    page_put_list(page, "pairings", count, listed_pairing, &listed);
    page_put_list(page, "benchmarks", context.benchmark_count, listed_side, &listed);
    free(listed.bases);
    page_end(page);
}
