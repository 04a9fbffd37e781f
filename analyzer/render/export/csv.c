/* The CSV export: a row for each run, and a column for each metric, tag and parameter. */
#include "analyzer/compare/benchmark.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/export/export.h"
#include "common/base/text.h"

#include <math.h>

struct columns {
    metric_list metrics;
    struct string_pool labels;
};

/* What was not measured is an empty cell. */
static void add_number(struct buffer *row, double number)
{
    if (!isnan(number))
        buffer_printf(row, "%.17g", number);
    buffer_putc(row, ',');
}

static void print_row(struct buffer *row, FILE *out)
{
    fprintf(out, "%.*s\n", (int)row->size - 1, buffer_text(row));
    buffer_truncate(row, 0);
}

static void add_headings(struct buffer *row, const struct columns *columns)
{
    buffer_puts(row, "name,command,status,exit_code,signal,started_unix_ns,round,");
    VEC_EACH (metric, &columns->metrics)
        csv_add_text(row, metric->key);
    VEC_EACH (label, &columns->labels.strings)
        csv_add_text(row, label->text);
}

static void add_run(struct buffer *row, const struct run *run, struct columns *columns)
{
    char *command = command_line_of(&run->command);
    csv_add_text(row, run->name);
    csv_add_text(row, command);
    free(command);
    csv_add_text(row, run_status_name(run_status_of(run)));
    add_number(row, run->exit.code < 0 ? NAN : (double)run->exit.code);
    add_number(row, run->exit.signal < 0 ? NAN : (double)run->exit.signal);
    if (run->started_unix_ns != UNMEASURED)
        buffer_printf(row, "%llu", (unsigned long long)run->started_unix_ns);
    buffer_putc(row, ',');
    csv_add_text(row, run_meta(run, META_ROUND));
    VEC_EACH (metric, &columns->metrics)
        add_number(row, metric_read(metric, run));
    property_list labels = run_labels(run, &columns->labels);
    VEC_EACH (label, &columns->labels.strings)
        csv_add_text(row, property_text(&labels, label->text));
    VEC_FREE(&labels);
}

bool export_csv(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    struct columns columns = {0};
    VEC_EACH (run, &request->runs) {
        metric_list_extend(&columns.metrics, request->symbols, *run);
        property_list labels = run_labels(*run, &columns.labels);
        VEC_FREE(&labels);
    }
    struct buffer row = {0};
    add_headings(&row, &columns);
    print_row(&row, out);
    VEC_EACH (run, &request->runs) {
        add_run(&row, *run, &columns);
        print_row(&row, out);
    }
    buffer_free(&row);
    metric_list_free(&columns.metrics);
    string_pool_free(&columns.labels);
    return true;
}
