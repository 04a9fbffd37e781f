/* The CSV export: a row for each run, and a column for each metric, tag and parameter. */
#include "analyzer/compare/benchmark.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/export/export.h"
#include "common/base/text.h"

#include <math.h>

struct columns {
    metric_list metrics;
    bool *noted; /* for each metric: whether it gets a column of notes too */
    struct string_pool labels;
};

/* What was not measured is an empty cell. */
static void add_number(struct buffer *row, double number)
{
    if (!isnan(number))
        buffer_printf(row, "%.17g", number);
    buffer_putc(row, ',');
}

/* What a reader must know of a cell: its scope, or why a figure is kept out of it. */
static const char *note_of(const struct metric *metric, const struct run *run)
{
    struct metric_value value = metric_read(metric, run);
    return value.state == VALUE_WITHHELD ? value.reason : value.scope.text;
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
    for (size_t i = 0; i < columns->metrics.count; i++) {
        char *heading = xformat("note.%s", columns->metrics.items[i].key);
        if (columns->noted[i])
            csv_add_text(row, heading);
        free(heading);
    }
}

static void add_run(struct buffer *row, const struct run *run, struct columns *columns)
{
    char *command = text_shell_line(run->command.items);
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
        add_number(row, metric_read(metric, run).number);
    property_list labels = run_labels(run, &columns->labels);
    VEC_EACH (label, &columns->labels.strings)
        csv_add_text(row, property_text(&labels, label->text));
    VEC_FREE(&labels);
    for (size_t i = 0; i < columns->metrics.count; i++)
        if (columns->noted[i])
            csv_add_text(row, note_of(&columns->metrics.items[i], run));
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
    columns.noted = xcalloc(columns.metrics.count, sizeof *columns.noted);
    for (size_t i = 0; i < columns.metrics.count; i++)
        VEC_EACH (run, &request->runs)
            columns.noted[i] = columns.noted[i] || *note_of(&columns.metrics.items[i], *run);
    struct buffer row = {0};
    add_headings(&row, &columns);
    print_row(&row, out);
    VEC_EACH (run, &request->runs) {
        add_run(&row, *run, &columns);
        print_row(&row, out);
    }
    buffer_free(&row);
    free(columns.noted);
    metric_list_free(&columns.metrics);
    string_pool_free(&columns.labels);
    return true;
}
