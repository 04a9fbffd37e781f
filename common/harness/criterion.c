/* Criterion: its text, the lines that it shares with Rust's own harness, and cargo-criterion's JSON. */
#include "common/base/text.h"
#include "common/harness/harness.h"
#include "common/harness/quantity.h"

#include <math.h>

/* Every benchmark's loop is a method of this type, and the analysis that follows is not. */
#define LOOP_FRAME "Bencher"

static struct report_result time_of(const char *name)
{
    return (struct report_result){name, NULL, "ns", .judged = true, .frame = LOOP_FRAME};
}

/* "NAME time: [1.1 ms 1.2 ms 1.3 ms]". Colours leave spaces inside the brackets. A line that gives a change
 * in percent has no units. */
static bool read_estimate(const struct line *line, const char *line_above, size_t *last_end,
                          struct report *report, struct error *err)
{
    size_t at = line->words.count;
    while (at-- > 0 && !(text_equal(line_word(line, at), "time:") && *line_word(line, at + 1) == '['))
        continue;
    if (at == SIZE_MAX)
        return true;
    size_t middle = at + 3 + text_equal(line_word(line, at + 1), "[");
    double scale = quantity_time_scale(line_word(line, middle + 1));
    if (isnan(scale + quantity_time_scale(line_word(line, middle - 1))) || !text_ends_with(line->text, "]"))
        return true;
    double number = strchr(line_word(line, middle), ',') ? NAN : quantity_number(line_word(line, middle));
    if (isnan(number))
        return fail(err, "line %zu: '%s' is not a number", line->number, line_word(line, middle));
    char *name = at ? line_before(line, at) : xstrdup(line_above);
    struct report_result result = time_of(name);
    result.begin_offset = *last_end;
    result.end_offset = *last_end = line->end;
    report_add(report, result, number * scale);
    free(name);
    return true;
}

/* "test NAME ... bench: 1,234 ns/iter (+/- 56)". Criterion may put a warning, and so a newline, in its
 * middle. */
static bool read_bencher_line(const struct line *line, char **name, struct report *report, struct error *err)
{
    size_t dots = line_find(line, "..."), unit = line_find(line, "ns/iter");
    if (text_equal(line_word(line, 0), "test") && dots > 1 && dots < line->words.count) {
        char *before = line_before(line, dots);
        free(*name);
        *name = xstrdup(before + (line_from(line, 1) - line->text));
        free(before);
    }
    if (!*name || unit < 2 || unit == line->words.count || !text_equal(line_word(line, unit - 2), "bench:"))
        return true;
    double number = quantity_number(line_word(line, unit - 1));
    if (!isnan(number))
        report_add(report, time_of(*name), number);
    return !isnan(number) ||
           fail(err, "line %zu: '%s' is not a number", line->number, line_word(line, unit - 1));
}

static bool read_text(const struct source *source, struct report *report, struct error *err)
{
    struct line line = {source};
    char *above = xstrdup(""), *test = NULL;
    size_t last_end = 0;
    bool read = true;
    while (read && line_next(&line)) {
        read = read_estimate(&line, above, &last_end, report, err) &&
               read_bencher_line(&line, &test, report, err);
        free(above);
        above = xstrdup(line.text);
    }
    free(above);
    free(test);
    line_free(&line);
    return read;
}

bool criterion_read(struct source *source, struct report *report, struct error *err)
{
    if (!source_parse_json(source, "\"benchmark-complete\"", err))
        return false;
    size_t known = report->results.count;
    VEC_EACH (message, &source->documents) {
        const json_t *typical = json_object_get(message->json, "typical");
        const char *name = json_text_at(message->json, "id");
        if (name && typical)
            report_add(report, time_of(name),
                       json_number_at(typical, "estimate") *
                           quantity_time_scale(json_text_at(typical, "unit")));
    }
    bool has_text = source_holds(source, "time:") || source_holds(source, "ns/iter");
    return report->results.count > known || !has_text || read_text(source, report, err);
}
