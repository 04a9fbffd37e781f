/* The summary of repeated runs. */
#include "analyzer/render/text/benchmark.h"

#include "analyzer/compare/overload.h"
#include "analyzer/compare/wording.h"
#include "common/base/text.h"

#include <math.h>

static void print_title(const struct benchmark *benchmark, const struct terminal *terminal)
{
    size_t timed = benchmark->timed.count;
    terminal_print(terminal, TONE_BOLD, "%s", benchmark->name);
    terminal_print(terminal, TONE_DIM, "  %zu run%s", timed, plural(timed));
    if (benchmark->profiled.count && !benchmark->timed_while_sampled)
        terminal_print(terminal, TONE_DIM, ", and %zu more for the profile", benchmark->profiled.count);
    char *left_out = benchmark_left_out(benchmark);
    if (*left_out)
        terminal_print(terminal, TONE_WARN, "  (left out: %s)", left_out);
    free(left_out);
    fputc('\n', terminal->out);
}

static void add_range(struct table *table, const struct metric *metric, double low, double high, bool varies)
{
    if (varies && !isnan(low))
        table_cell(table, TONE_PLAIN, "%s … %s", metric_human(metric, low).text,
                   metric_human(metric, high).text);
    else
        table_cell(table, TONE_PLAIN, "%s", "");
}

static void add_row(struct table *table, const struct metric *metric, const struct summary *s,
                    const char *scope)
{
    bool varies = s->min < s->max;
    table_cell(table, TONE_PLAIN, "%s", metric->label);
    table_cell(table, TONE_BOLD, "%s", metric_human(metric, s->median).text);
    add_range(table, metric, s->median_low, s->median_high, varies);
    if (varies)
        table_cell(table, TONE_PLAIN, "%s ± %.1f%%", metric_human(metric, s->mean).text,
                   100 * s->stddev / s->mean);
    else
        table_cell(table, TONE_PLAIN, "%s", "");
    add_range(table, metric, s->min, s->max, varies);
    table_cell(table, TONE_DIM, "%s", scope);
}

static void print_failure(const struct run *run, const struct terminal *terminal)
{
    fputs("  ", terminal->out);
    if (run->timed_out)
        terminal_print(terminal, TONE_WARN, "The first failed run timed out.");
    else if (run->exit.signal > 0)
        terminal_print(terminal, TONE_WARN, "The first failed run was killed by signal %d.",
                       run->exit.signal);
    else
        terminal_print(terminal, TONE_WARN, "The first failed run exited with status %d.", run->exit.code);
    fputc('\n', terminal->out);
}

void benchmark_print(const struct benchmark *benchmark, const metric_list *metrics,
                     const struct terminal *terminal)
{
    print_title(benchmark, terminal);
    struct table table = {.alignment = "LrrrrL", .indent = 2};
    bool has_interval = !isnan(benchmark_summary(benchmark, metrics->items).median_low);
    table_headings(&table, "", "median", has_interval ? "its 95% interval" : "", "mean ± σ", "min … max", "");
    size_t outliers = 0;
    string_list warnings = {0};
    VEC_EACH (metric, metrics) {
        struct summary summary;
        struct metric_value value = benchmark_read(benchmark, metric, &summary);
        if (summary.count && metric->rank != RANK_DETAIL)
            add_row(&table, metric, &summary, value.scope.text);
        else if (value.state == VALUE_WITHHELD && metric->rank != RANK_DETAIL)
            VEC_PUSH(&warnings, xformat("  No %s: %s.", metric->label, value.reason));
        if (text_equal(metric->key, METRIC_WALL) && summary.max > summary.median * (1 + DEFAULT_MARGIN))
            outliers = summary.outliers;
    }
    if (benchmark->timed.count)
        table_print(&table, terminal);
    table_free(&table);
    char *overload = overload_warning(benchmark, "it");
    if (overload)
        string_list_add(&warnings, "  %s", overload);
    free(overload);
    VEC_EACH (line, &warnings)
        terminal_line(terminal, TONE_WARN, "%s", *line);
    string_list_free(&warnings);
    if (outliers)
        terminal_line(terminal, TONE_DIM,
                      "  %zu run%s far from the rest in time: trust the median, not the mean.", outliers,
                      outliers == 1 ? " is" : "s are");
    if (benchmark->failed.count)
        print_failure(benchmark->failed.items[0], terminal);
}
