/* JMH: its JSON, and the result that it prints after each benchmark. */
#include "common/base/text.h"
#include "common/harness/harness.h"
#include "common/harness/quantity.h"
#include "common/stats/summary.h"

#include <math.h>

/* Times become nanoseconds and rates are per second, so that a change of @OutputTimeUnit is no change. A
 * benchmark that ran in several modes is told apart by them. */
static void add_score(struct report *report, struct report_result result, double score, const char *unit)
{
    const char *slash = strchr(unit, '/');
    char *above = xmemdup(unit, strcspn(unit, "/")),
         *method = xmemdup(result.benchmark, strcspn(result.benchmark, "/"));
    result.frame = strrchr(method, '.') ? strrchr(method, '.') + 1 : method;
    result.unit = text_equal(unit, "B/op") ? "bytes" : unit;
    if (!isnan(quantity_time_scale(above))) {
        score *= quantity_time_scale(above);
        result.unit = "ns";
    } else if (text_equal(above, "ops") && quantity_is_rate(unit)) {
        score *= 1e9 / quantity_time_scale(slash + 1);
        result.unit = "ops/s";
        result.higher_is_better = true;
    }
    report_add(report, result, score);
    free(above);
    free(method);
}

static bool read_entry(json_t *entry, struct report *report, struct error *err)
{
    const json_t *primary = json_object_get(entry, "primaryMetric");
    const char *benchmark = json_text_at(entry, "benchmark"), *unit = json_text_at(primary, "scoreUnit"),
               *key;
    if (!benchmark || !unit || isnan(json_number_at(primary, "score")))
        return fail(err, "%s needs a name, and a primaryMetric with a number as its score and a scoreUnit",
                    benchmark ?: "a benchmark");
    struct buffer name = {0};
    buffer_puts(&name, benchmark);
    json_t *value;
    json_object_foreach (json_object_get(entry, "params"), key, value)
        if (json_is_string(value))
            buffer_printf(&name, "/%s=%s", key, json_string_value(value));
        else
            buffer_printf(&name, "/%s=%.15g", key, json_number_value(value));
    struct report_result result = {buffer_text(&name), .judged = true, .scope = json_text_at(entry, "mode")};
    add_score(report, result, json_number_at(primary, "score"), unit);
    result.judged = false;
    json_object_foreach (json_object_get(entry, "secondaryMetrics"), key, value) {
        result.figure = text_starts_with(key, "·") ? key + strlen("·") : key;
        if (*result.figure && !isnan(json_number_at(value, "score")))
            add_score(report, result, json_number_at(value, "score"), json_text_at(value, "scoreUnit") ?: "");
    }
    buffer_free(&name);
    return true;
}

struct console {
    struct buffer name;
    const char *mode;
    bool awaits_score;
    number_list iterations; /* their scores, until the result comes */
    struct buffer unit;     /* of those */
};

/* "# Benchmark mode: Throughput, ops/time", "# Benchmark: a.B.c" and "# Parameters: (size = 1, kind = x)". */
static void read_heading(const struct line *line, struct console *console)
{
    static const char *const modes[][2] = {
        {"Throughput,", "thrpt"}, {"Average", "avgt"}, {"Sampling", "sample"}, {"Single", "ss"}};
    for (size_t i = 0; text_starts_with(line->text, "# Benchmark mode:") && i < COUNT_OF(modes); i++)
        console->mode = text_equal(line_word(line, 3), modes[i][0]) ? modes[i][1] : console->mode;
    if (text_starts_with(line->text, "# Benchmark:")) {
        buffer_truncate(&console->name, 0);
        buffer_puts(&console->name, line_from(line, 2));
    }
    if (!text_starts_with(line->text, "# Parameters: ("))
        return;
    buffer_putc(&console->name, '/');
    for (const char *c = line_from(line, 2) + 1; c[0] && c[1]; c++) {
        size_t joint = text_starts_with(c, " = ") ? 2 : text_starts_with(c, ", ");
        buffer_putc(&console->name, (char)(joint == 2 ? '=' : joint ? '/' : *c));
        c += joint;
    }
}

/* The decimal point is the locale's. */
static double score_of(const char *word)
{
    char *plain = xstrdup(word), *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    double score = quantity_number(plain);
    free(plain);
    return score;
}

static struct report_result result_of(const struct console *console)
{
    return (struct report_result){buffer_text(&console->name), .judged = true, .scope = console->mode};
}

/* "12.345 ±(99.9%) 0.1 us/op [Average]", after "mean =" in some modes. */
static void read_score(const struct line *line, struct console *console, struct report *report)
{
    size_t at = text_equal(line_word(line, 0), "mean") ? 2 : 0, unit = at + 1;
    while (unit < line->words.count && !strchr(line_word(line, unit), '/'))
        unit++;
    if (unit >= line->words.count)
        return;
    add_score(report, result_of(console), score_of(line_word(line, at)), line_word(line, unit));
    console->awaits_score = false;
    console->iterations.count = 0;
}

/* "Iteration 1: 1.573 us/op". A single shot that was made only once or twice has no other result. */
static void read_iteration(const struct line *line, struct console *console)
{
    if (!text_equal(line_word(line, 0), "Iteration") || line->words.count != 4)
        return;
    VEC_PUSH(&console->iterations, score_of(line_word(line, 2)));
    buffer_truncate(&console->unit, 0);
    buffer_puts(&console->unit, line_word(line, 3));
}

static void end_benchmark(struct console *console, struct report *report)
{
    if (console->iterations.count && console->name.size)
        add_score(report, result_of(console),
                  summary_of(console->iterations.items, console->iterations.count).mean,
                  buffer_text(&console->unit));
    console->iterations.count = 0;
}

static void read_console(const struct source *source, struct report *report)
{
    struct line line = {source};
    struct console console = {0};
    while (line_next(&line)) {
        if (text_starts_with(line.text, "# Benchmark mode:"))
            end_benchmark(&console, report);
        read_heading(&line, &console);
        read_iteration(&line, &console);
        if (text_starts_with(line.text, "Result \""))
            console.awaits_score = console.name.size > 0;
        else if (console.awaits_score)
            read_score(&line, &console, report);
    }
    end_benchmark(&console, report);
    VEC_FREE(&console.iterations);
    buffer_free(&console.unit);
    buffer_free(&console.name);
    line_free(&line);
}

bool jmh_read(struct source *source, struct report *report, struct error *err)
{
    bool read = source_parse_json(source, "\"jmhVersion\"", err) &&
                source_parse_json(source, "\"primaryMetric\"", err);
    size_t known = report->results.count;
    VEC_EACH (document, &source->documents)
        if (json_object_get(json_array_get(document->json, 0), "primaryMetric"))
            for (size_t i = 0; read && i < json_array_size(document->json); i++)
                read = read_entry(json_array_get(document->json, i), report, err);
    if (read && report->results.count == known && source_holds(source, "# Benchmark mode:"))
        read_console(source, report);
    return read;
}
