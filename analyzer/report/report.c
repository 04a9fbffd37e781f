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

/* The latest batch in full, and the figures of all. */
static json_t *benchmark_with_history(const struct report_context *context, const struct benchmark *benchmark,
                                      const struct history *history)
{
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
    page_put_list(page, "benchmarks");
    VEC_EACH (benchmark, &set->benchmarks)
        page_append(page, benchmark_with_history(&context, benchmark, history));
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

    const struct benchmark **bases = xcalloc(context.benchmark_count, sizeof *bases);
    page_put_list(page, "pairings");
    VEC_EACH (pairing, &comparison->pairings) {
        size_t head = position_of(comparison, pairing->head);
        bases[head] = pairing->base;
        page_append(page, report_pairing(page, pairing, position_of(comparison, pairing->base), head));
    }

    page_put_list(page, "benchmarks");
    for (size_t i = 0, position = 0; i < COUNT_OF(sets); i++) {
        context.symbols = sets[i]->symbols;
        VEC_EACH (benchmark, &sets[i]->benchmarks) {
            context.base = bases[position++];
            page_append(page, report_benchmark(&context, benchmark, &sets[i]->metrics));
        }
    }
    free(bases);
    page_end(page);
}
