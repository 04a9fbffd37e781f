/* The two kinds of report: of benchmarks, each with its history, and of a comparison. */
#include "analyzer/report/report.h"

#include "analyzer/compare/wording.h"
#include "analyzer/render/json/comparison.h"
#include "analyzer/report/history.h"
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

/* Takes over `benchmarks` and frees `title`. */
static json_t *report_new(json_t *benchmarks, char *title)
{
    json_t *report = json_object();
    json_put(report, "version", json_text(ASSAY_VERSION));
    json_put(report, "title", json_text(title));
    json_put(report, "benchmarks", benchmarks);
    free(title);
    return report;
}

/* "bdd.22 · AMD EPYC 7763 · gcc 12.2.0 · -O2" */
static char *benchmark_title(const json_t *benchmark)
{
    struct buffer title = {0};
    buffer_puts(&title, json_string_value(json_object_get(benchmark, "name")));
    const char *key;
    json_t *part;
    json_object_foreach (json_object_get(benchmark, "subject"), key, part)
        buffer_printf(&title, " · %s", json_string_value(part));
    return buffer_take(&title);
}

/* The latest batch in full, and the figures of all. */
static json_t *benchmark_with_history(const struct report_context *context, const struct benchmark *benchmark)
{
    batch_list batches = batches_of(benchmark);
    const struct benchmark_set *latest = &batches.items[batches.count - 1];
    json_t *json = report_benchmark(context, &latest->benchmarks.items[0], &latest->metrics);
    json_put(json, "history", batches_json(&batches));
    batches_free(&batches);
    return json;
}

json_t *report_of_benchmarks(const struct benchmark_set *set, struct stream_query query,
                             string_list *warnings)
{
    size_t count = set->benchmarks.count;
    struct report_context context = {
        .symbols = set->symbols, .benchmark_count = count, .warnings = warnings, .query = query};
    json_t *benchmarks = json_array();
    VEC_EACH (benchmark, &set->benchmarks)
        json_array_append_new(benchmarks, benchmark_with_history(&context, benchmark));

    return report_new(benchmarks, count == 1 ? benchmark_title(json_array_get(benchmarks, 0))
                                             : xformat("%zu benchmarks", count));
}

/* Where report_of_comparison puts a benchmark: the base's come first, then the head's. */
static json_t *position_json(const struct comparison *comparison, const struct benchmark *benchmark)
{
    const struct benchmark_set *base = &comparison->base, *head = &comparison->head;
    if (benchmark_find(base, benchmark->name) == benchmark)
        return json_integer(benchmark - base->benchmarks.items);
    return json_integer((json_int_t)base->benchmarks.count + (benchmark - head->benchmarks.items));
}

/* What the page needs of a pairing beyond `compare --json`. */
static json_t *layout_json(const struct comparison *comparison, const struct pairing *pairing)
{
    json_t *notable = json_array(), *missing = json_array(), *parts = json_array();
    VEC_EACH (row, &pairing->metrics) {
        if (metric_change_notable(row))
            json_array_append_new(notable, json_text(row->metric->key));
        if (row->missing)
            json_array_append_new(missing, json_text(row->metric->key));
    }
    VEC_EACH (part, &pairing->why.parts)
        json_array_append_new(parts, json_pack("[so]", part->label, json_finite(part->delta_ns)));
    const struct change *leading = pairing_leading_change(pairing);
    return json_pack("{so so ss so so so}", "base", position_json(comparison, pairing->base), "head",
                     position_json(comparison, pairing->head), "verdict",
                     verdict_name(leading ? leading->verdict : VERDICT_INCONCLUSIVE), "notable", notable,
                     "missing", missing, "parts", parts);
}

json_t *report_of_comparison(const struct comparison *comparison, struct stream_query query,
                             string_list *warnings)
{
    const struct benchmark_set *sets[] = {&comparison->base, &comparison->head};
    struct report_context context = {

        .benchmark_count = comparison->base.benchmarks.count + comparison->head.benchmarks.count,
        .with_identities = true,
        .warnings = warnings,
        .query = query,
    };
    json_t *benchmarks = json_array(), *layouts = json_array();
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        context.symbols = sets[i]->symbols;
        VEC_EACH (benchmark, &sets[i]->benchmarks) {
            context.base = NULL;
            VEC_EACH (pairing, &comparison->pairings)
                context.base = pairing->head == benchmark ? pairing->base : context.base;
            json_array_append_new(benchmarks, report_benchmark(&context, benchmark, &sets[i]->metrics));
        }
    }

    VEC_EACH (pairing, &comparison->pairings)
        json_array_append_new(layouts, layout_json(comparison, pairing));

    size_t count = comparison->pairings.count;
    json_t *report = report_new(benchmarks, count == 1 ? pairing_headline(&comparison->pairings.items[0])
                                                       : xformat("%zu comparisons", count));
    json_put(report, "comparison", comparison_json(comparison));
    json_put(report, "pairings", layouts);
    return report;
}
