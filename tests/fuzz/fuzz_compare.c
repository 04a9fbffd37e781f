/* Benchmarks and their comparison, through one of the reports. Seeds: records/rounds records/builds */
#include "analyzer/compare/gate.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/text/benchmark.h"
#include "analyzer/render/text/comparison.h"
#include "analyzer/report/report.h"
#include "tests/fuzz/records.h"

static void compare(struct benchmark_set *set, bool for_page, bool markdown, string_list *remarks)
{
    struct error err;
    struct comparison *comparison =
        comparison_new(set, &(struct benchmark_set){0}, &(struct comparison_options){.listings = 2}, &err);
    if (!comparison)
        return;
    struct limit limits[] = {{NULL, 0.01}, {"cpu", 0}};
    gate_apply(comparison, &(struct gate_rules){{limits, COUNT_OF(limits)}});
    if (for_page)
        report_write_comparison(comparison, &(struct report_options){.warnings = remarks}, discarded());
    else
        comparison_print(&(struct document){{discarded(), true, 60}, markdown}, comparison, !markdown);
    comparison_free(comparison);
}

static void export(const struct recording *recording, struct symbols *symbols, size_t choice)
{
    static bool (*const exports[])(const struct export_request *, FILE *, struct error *) = {
        export_csv, export_hyperfine, export_github_action, export_bencher, export_sqlite, export_trace};
    struct export_request request = {{(const struct run **)recording->runs.items, recording->runs.count},
                                     symbols};
    struct error err;
    exports[choice % COUNT_OF(exports)](&request, discarded(), &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { EXPORT, SHOW, PAGE, COMPARISON_PAGE, MARKDOWN, TEXT, REPORTS };
    struct recording *recording = open_framed(data, size);
    if (!recording)
        return 0;
    struct benchmark_set set = {0};
    string_list remarks = {0};
    benchmark_set_add(&set, recording);
    size_t report = size % REPORTS;
    if (report == EXPORT)
        export(recording, set.symbols, size / REPORTS);
    else if (report == SHOW)
        benchmark_print(set.benchmarks.items, &set.metrics, &(struct terminal){discarded()});
    else if (report == PAGE)
        report_write_benchmarks(&set, &(struct history){0}, &(struct report_options){.warnings = &remarks},
                                discarded());
    else
        compare(&set, report == COMPARISON_PAGE, report == MARKDOWN, &remarks);
    string_list_free(&remarks);
    benchmark_set_free(&set);
    recording_close(recording);
    return 0;
}
