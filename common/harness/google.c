/* Google Benchmark: its console table, JSON and CSV. A benchmark's repetitions are preferred to the
 * aggregates that follow them; where only those were printed, their median stands for it. */
#include "common/base/text.h"
#include "common/harness/harness.h"
#include "common/harness/quantity.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define CSV_COLUMNS "name iterations real_time cpu_time time_unit label error_occurred error_message"

struct reader {
    struct report *report;
    struct report_result row; /* the benchmark in hand */
    char *name, *frame;
    char *aggregated; /* "NAME_" while that benchmark's aggregates go by, or NULL */
    double repetitions;
    bool has_repetitions; /* they came before its aggregates */
};

static void reader_free(struct reader *r)
{
    free(r->name);
    free(r->frame);
    free(r->aggregated);
}

static void begin_row(struct reader *r, const char *name, size_t length)
{
    free(r->name);
    free(r->frame);
    r->row.benchmark = r->name = xmemdup(name, length);
    r->row.frame = r->frame = xmemdup(r->name, strcspn(r->name, "/<"));
}

static struct report_result figure_of(const struct reader *r, const char *figure, const char *unit,
                                      bool judged)
{
    struct report_result result = r->row;
    result.figure = figure;
    result.unit = unit;
    result.judged = judged;
    result.higher_is_better = quantity_is_rate(unit);
    return result;
}

/* Real time sees waits, and CPU time sees through a busy machine, so both are judged. */
static void add_times(struct reader *r, double real, double cpu, const char *unit)
{
    double scale = quantity_time_scale(unit);
    bool cpu_counts = cpu > 0 && !strstr(r->name, "/real_time") && !strstr(r->name, "/manual_time");
    report_add(r->report, figure_of(r, NULL, "ns", true), real * scale);
    if (!isnan(cpu))
        report_add(r->report, figure_of(r, "cpu_time", "ns", cpu_counts), cpu * scale);
}

/* Only the console tells whether the user's own counter is a rate. */
static void add_counter(struct reader *r, const char *name, double number, const char *unit)
{
    unit = text_equal(name, "bytes_per_second") ? "B/s" : text_ends_with(name, "_per_second") ? "/s" : unit;
    if (!isnan(number))
        report_add(r->report, figure_of(r, name, unit, false), number);
}

static void add_skipped(struct reader *r, const char *message)
{
    char *reason = xformat("the harness skipped it: %s", message ?: "it gave no reason");
    report_add_missing(r->report, figure_of(r, NULL, "ns", true), reason, true);
    free(reason);
}

static bool was_last(const struct reader *r, const char *name, size_t length)
{
    return r->name && strlen(r->name) == length && strncmp(r->name, name, length) == 0;
}

/* For the formats in which only its name marks an aggregate. Returns whether the row is to be read. */
static bool begin_named_row(struct reader *r, const char *name, double iterations, const struct line *line)
{
    size_t length = strlen(name);
    const char *next = line->source->text.data + line->end;
    if (text_ends_with(name, "_mean") && memmem(next, strcspn(next, "\n"), "_median", strlen("_median"))) {
        length -= strlen("_mean");
        free(r->aggregated);
        r->aggregated = xmemdup(name, length + 1);
        r->repetitions = iterations;
        r->has_repetitions = was_last(r, name, length);
    }
    bool aggregate = r->aggregated && text_starts_with(name, r->aggregated) && iterations == r->repetitions;
    if (aggregate && (r->has_repetitions || !text_equal(name + strlen(r->aggregated), "median")))
        return false;
    r->report->iterations += aggregate ? NAN : iterations;
    begin_row(r, name, aggregate ? strlen(r->aggregated) - 1 : length);
    return true;
}

/* "1.5k", "934.6Mi/s" or "157us". Before release 1.8, a binary prefix had no "i". */
static void add_console_counter(struct reader *r, const char *name, const char *text)
{
    static const char large[] = "kMGTPE", small[] = "munpfa";
    double number = quantity_prefix(text, &text);
    const char *above = *text ? strchr(large, *text == 'K' ? 'k' : *text) : NULL;
    const char *below = *text ? strchr(small, *text) : NULL;
    bool binary = above && (text[1] == 'i' || text_equal(name, "bytes_per_second"));
    if (above || below) {
        number *=
            pow(binary ? 1024 : 1000, above ? (double)(above - large + 1) : (double)(small - below - 1));
        text += 1 + (text[1] == 'i');
    }
    if (text_equal(text, "s"))
        add_counter(r, name, number * 1e9, "ns");
    else if (!*text || text_equal(text, "/s"))
        add_counter(r, name, number, text);
}

static void read_console_counters(struct reader *r, const struct line *line, size_t first,
                                  const string_list *columns)
{
    for (size_t i = first; i < line->words.count; i++) {
        const char *word = line->words.items[i], *equals = strrchr(word, '=');
        char *name = equals ? xmemdup(word, (size_t)(equals - word)) : NULL;
        if (i - first < columns->count)
            add_console_counter(r, columns->items[i - first], word);
        else if (name && !columns->count)
            add_console_counter(r, name, equals + 1);
        free(name);
    }
}

/* The index of the real time in "NAME 12.5 ns 12.4 ns 1000 ...", or 0. A name may have spaces. */
static size_t find_times(const struct line *line)
{
    for (size_t i = 1; i + 4 < line->words.count; i++) {
        char *const *words = line->words.items + i;
        if (isdigit((unsigned char)*words[0]) && text_equal(words[1], words[3]) &&
            !isnan(quantity_time_scale(words[1])))
            return i;
    }
    return 0;
}

static void read_console_skip(struct reader *r, const struct line *line)
{
    size_t at = line_find(line, "OCCURRED:");
    size_t name_end = at < line->words.count ? at - 1 : (at = line_find(line, "SKIPPED:"));
    if (at == line->words.count || !at || !name_end)
        return;
    char *name = line_before(line, name_end);
    begin_row(r, name, strlen(name));
    add_skipped(r, line_from(line, at + 1));
    free(name);
}

static bool read_console_row(struct reader *r, const struct line *line, const string_list *columns,
                             struct error *err)
{
    size_t at = find_times(line);
    if (!at) {
        read_console_skip(r, line);
        return true;
    }
    char *const *words = line->words.items + at;
    double real = quantity_number(words[0]), cpu = quantity_number(words[2]),
           iterations = quantity_number(words[4]);
    if (isnan(real + cpu + iterations))
        return fail(err, "line %zu: '%s', '%s' and '%s' should all be numbers", line->number, words[0],
                    words[2], words[4]);
    char *name = line_before(line, at);
    bool counts = begin_named_row(r, name, iterations, line);
    free(name);
    /* A benchmark's rows come together, after all of its repetitions. */
    r->row.begin_offset = r->row.end_offset;
    r->row.end_offset = line->end;
    if (counts) {
        add_times(r, real, cpu, words[1]);
        read_console_counters(r, line, at + 5, columns);
    }
    return true;
}

static bool is_console_header(const struct line *line)
{
    static const char *const headings[] = {"Benchmark", "Time", "CPU", "Iterations"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (!text_equal(line_word(line, i), headings[i]))
            return false;
    return true;
}

/* The context goes to standard error, and so is there only in a log. */
static void read_console_context(struct report *report, const struct line *line)
{
    uint64_t unix_ns;
    if (text_starts_with(line->source->text.data + line->end, "Running ") &&
        quantity_date(line->text, &unix_ns))
        report_note(report, FACT_DATE, line->text);
    if (text_equal(line_word(line, 0), "Running") &&
        text_starts_with(line->source->text.data + line->end, "Run on"))
        report_note(report, FACT_PROGRAM, line_from(line, 1));
    if (text_equal(line_word(line, 0), "commit:") && line->words.count == 2)
        report_note(report, FACT_COMMIT, line_word(line, 1));
}

/* Without the spaces round it. */
static char *take_cell(struct buffer *cell)
{
    while (cell->size && isspace((unsigned char)cell->data[cell->size - 1]))
        buffer_truncate(cell, cell->size - 1);
    char *text = xstrdup(buffer_text(cell) + strspn(buffer_text(cell), " \t"));
    buffer_free(cell);
    return text;
}

static void lower_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

static void split_csv(const char *text, char separator, string_list *cells)
{
    struct buffer cell = {0};
    for (bool quoted = false;; text++) {
        if (*text == '"' && !(quoted && text[1] == '"'))
            quoted = !quoted;
        else if (*text && (quoted || *text != separator))
            buffer_putc(&cell, *(text += *text == '"'));
        else
            VEC_PUSH(cells, take_cell(&cell));
        if (!*text)
            return;
    }
}

/* The user's own counters keep their case. */
static bool read_csv_header(const struct line *line, char separator, string_list *columns, struct error *err)
{
    split_csv(line->text, separator, columns);
    bool has_name = false;
    VEC_EACH (column, columns) {
        char *lower = xstrdup(*column);
        lower_case(lower);
        if (words_hold(CSV_COLUMNS " bytes_per_second items_per_second", lower, strlen(lower)))
            lower_case(*column);
        has_name |= text_equal(lower, "name");
        free(lower);
    }
    return has_name || fail(err, "line %zu: the table has no column called name", line->number);
}

static const char *cell_under(const string_list *columns, const string_list *cells, const char *heading)
{
    for (size_t i = 0; i < columns->count && i < cells->count; i++)
        if (text_equal(columns->items[i], heading))
            return cells->items[i];
    return "";
}

/* Where commas do not separate cells, a spreadsheet may have used them as decimal points. */
static double csv_number(const char *cell, char separator)
{
    char *plain = xstrdup(cell), *comma = strchr(plain, ',');
    if (comma && separator == ';')
        *comma = '.';
    double number = comma && separator != ';' && !strchr(comma, '.') ? NAN : quantity_number(plain);
    free(plain);
    return number;
}

static bool read_csv_row(struct reader *r, const struct line *line, const string_list *columns,
                         const string_list *cells, char separator, struct error *err)
{
    const char *name = cell_under(columns, cells, "name"), *unit = cell_under(columns, cells, "time_unit");
    const char *count = cell_under(columns, cells, "iterations"),
               *time = cell_under(columns, cells, "real_time");
    if (strcasecmp(cell_under(columns, cells, "error_occurred"), "true") == 0) {
        begin_row(r, name, strlen(name));
        add_skipped(r, cell_under(columns, cells, "error_message"));
        return true;
    }
    /* The rows of a fitted complexity have no iterations, and the program's own lines have few cells. */
    if (!*count || !isdigit((unsigned char)*count) || !*unit)
        return true;
    if (!*name)
        return fail(err, "line %zu has no name", line->number);
    double real = csv_number(time, separator),
           cpu = csv_number(cell_under(columns, cells, "cpu_time"), separator);
    if (isnan(real * quantity_time_scale(unit)))
        return fail(err, "line %zu: '%s %s' is not a time; write one as 1234.5 ns", line->number, time, unit);
    if (!begin_named_row(r, name, quantity_number(count), line))
        return true;
    add_times(r, real, cpu, unit);
    for (size_t i = 0; i < columns->count && i < cells->count; i++)
        if (*columns->items[i] && !words_hold(CSV_COLUMNS, columns->items[i], strlen(columns->items[i])))
            add_counter(r, columns->items[i], csv_number(cells->items[i], separator), "");
    return true;
}

/* The separator of a CSV header, or 0. */
static char csv_separator(const struct line *line)
{
    const char *heading = strcasestr(line->text, "real_time");
    if (!heading || !strcasestr(line->text, "time_unit") || !strcasestr(line->text, "error_occurred"))
        return 0;
    return heading[strcspn(heading, ",;\t|")];
}

static bool read_tables(struct source *source, struct reader *r, struct error *err)
{
    struct line line = {source};
    string_list columns = {0}, cells = {0};
    bool read = true, in_console = false;
    for (char separator = 0; read && line_next(&line);) {
        if (is_console_header(&line) || csv_separator(&line)) {
            string_list_free(&columns);
            separator = csv_separator(&line);
            in_console = !separator;
            if (separator)
                read = read_csv_header(&line, separator, &columns, err);
            for (size_t i = 4;
                 in_console && i < line.words.count && !text_equal(line.words.items[i], "UserCounters...");
                 i++)
                VEC_PUSH(&columns, xstrdup(line.words.items[i]));
            continue;
        }
        read_console_context(r->report, &line);
        if (in_console) {
            read = read_console_row(r, &line, &columns, err);
        } else if (separator) {
            split_csv(line.text, separator, &cells);
            read = read_csv_row(r, &line, &columns, &cells, separator, err);
            string_list_free(&cells);
        }
    }
    string_list_free(&columns);
    line_free(&line);
    return read;
}

static bool read_json_row(struct reader *r, json_t *row, struct error *err)
{
    static const char own[] = "family_index per_family_instance_index repetitions repetition_index threads "
                              "iterations real_time cpu_time";
    const char *aggregate = json_text_at(row, "aggregate_name"), *key;
    const char *name = json_text_at(row, "run_name") ?: json_text_at(row, "name");
    if (!name)
        return fail(err, "a benchmark has no name");
    if (aggregate && (!text_equal(aggregate, "median") || was_last(r, name, strlen(name))))
        return true;
    begin_row(r, name, strlen(name));
    if (json_is_true(json_object_get(row, "error_occurred")) ||
        json_is_true(json_object_get(row, "skipped"))) {
        add_skipped(r, json_text_at(row, "error_message") ?: json_text_at(row, "skip_message"));
        return true;
    }
    const char *unit = json_text_at(row, "time_unit") ?: "ns";
    if (isnan(json_number_at(row, "real_time") * quantity_time_scale(unit)))
        return fail(err, "%s needs a number as its real_time, and a time_unit such as ns", name);
    r->report->iterations += aggregate ? NAN : json_number_at(row, "iterations");
    add_times(r, json_number_at(row, "real_time"), json_number_at(row, "cpu_time"), unit);
    json_t *value;
    json_object_foreach (row, key, value)
        if (json_is_number(value) && !words_hold(own, key, strlen(key)))
            add_counter(r, key, json_number_value(value), "");
    return true;
}

static bool read_json(const json_t *json, struct report *report, struct error *err)
{
    const json_t *context = json_object_get(json, "context"), *rows = json_object_get(json, "benchmarks");
    if (!json_is_object(context) && !json_object_get(json_array_get(rows, 0), "real_time"))
        return true;
    report_note(report, FACT_DATE, json_text_at(context, "date"));
    report_note(report, FACT_COMMIT, json_text_at(context, "commit") ?: json_text_at(context, "git_commit"));
    report_note(report, FACT_PROGRAM, json_text_at(context, "executable"));
    report_note(report, FACT_HOST, json_text_at(context, "host_name"));
    struct reader r = {report};
    bool read = true;
    for (size_t i = 0; read && i < json_array_size(rows); i++)
        read = read_json_row(&r, json_array_get(rows, i), err);
    reader_free(&r);
    return read;
}

bool google_read(struct source *source, struct report *report, struct error *err)
{
    bool read =
        source_parse_json(source, "\"mhz_per_cpu\"", err) && source_parse_json(source, "\"real_time\":", err);
    if (source_holds(source, "\"real_time\""))
        VEC_EACH (document, &source->documents)
            read = read && read_json(document->json, report, err);
    struct reader r = {report};
    if (read && strcasestr(buffer_text(&source->text), "iterations"))
        read = read_tables(source, &r, err);
    reader_free(&r);
    return read;
}
