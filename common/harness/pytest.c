/* pytest-benchmark: its JSON, and the tables that it prints. A test's time is the median of its rounds. */
#include "common/base/text.h"
#include "common/harness/harness.h"
#include "common/harness/quantity.h"

#include <math.h>

#define TABLE_HEADING "Name (time in "

static void add_test(struct report *report, const char *name, const char *scope, double ns)
{
    char *function = xmemdup(name, strcspn(name, "["));
    const char *frame = strrchr(function, ':') ? strrchr(function, ':') + 1 : function;
    report_add(report, (struct report_result){name, NULL, "ns", .judged = true, scope, frame}, ns);
    free(function);
}

static bool read_json(const json_t *json, struct report *report, struct error *err)
{
    const json_t *machine = json_object_get(json, "machine_info"), *cpu = json_object_get(machine, "cpu");
    const json_t *tests = json_object_get(json, "benchmarks");
    if (!machine && !json_object_get(json_array_get(tests, 0), "stats"))
        return true;
    const char *commit = json_text_at(json_object_get(json, "commit_info"), "id");
    report_note(report, FACT_COMMIT, commit && !commit[strspn(commit, "0123456789abcdef")] ? commit : NULL);
    report_note(report, FACT_DATE, json_text_at(json, "datetime"));
    report_note(report, FACT_HOST, json_text_at(machine, "node"));
    report_note(report, FACT_ARCH, json_text_at(machine, "machine"));
    report_note(report, FACT_CPU, json_text_at(cpu, "brand_raw") ?: json_text_at(cpu, "brand"));
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const json_t *test = json_array_get(tests, i), *stats = json_object_get(test, "stats");
        const char *name = json_text_at(test, "name"), *whole = json_text_at(test, "fullname") ?: "";
        double seconds = json_number_at(stats, json_object_get(stats, "median") ? "median" : "mean");
        if (!name || isnan(seconds))
            return fail(err, "benchmark %zu needs a name, and a number as its median", i + 1);
        size_t length = text_ends_with(whole, name) ? strlen(whole) - strlen(name) : 0;
        char *file = xmemdup(whole, length > 2 ? length - 2 : 0);
        add_test(report, name, *file ? file : NULL, seconds * 1e9);
        free(file);
    }
    return true;
}

struct table {
    double scale;    /* 0 outside a table */
    size_t columns;  /* after the name */
    size_t from_end; /* of the column to read, from 1 */
    size_t rules;    /* lines of dashes since the heading: the rows lie between the first two */
    struct string_pool names;
};

/* From "--- benchmark 'GROUP': 2 tests ---", for the caller to free; or NULL. */
static char *group_in(const char *banner)
{
    const char *start = strstr(banner, "- benchmark '"), *end = strrchr(banner, '\'');
    start = start ? start + strlen("- benchmark '") : NULL;
    return start && end > start ? xmemdup(start, (size_t)(end - start)) : NULL;
}

/* What is in parentheses is no column: "OPS (Kops/s)", or a ratio after a value. */
static size_t previous_cell(const struct line *line, size_t index)
{
    while (index-- > 0 && *line_word(line, index) == '(')
        continue;
    return index;
}

static bool read_heading(const struct line *line, struct table *table, struct error *err)
{
    static const char *const preferred[] = {"Max", "Min", "Mean", "Median"};
    char *unit = xmemdup(line_word(line, 3), strcspn(line_word(line, 3), ")"));
    string_pool_free(&table->names);
    *table = (struct table){quantity_time_scale(unit)};
    free(unit);
    size_t best = 0;
    for (size_t at = line->words.count; (at = previous_cell(line, at)) > 3 && at != SIZE_MAX;) {
        table->columns++;
        for (size_t i = best; i < COUNT_OF(preferred); i++)
            if (text_equal(line_word(line, at), preferred[i]))
                best = i, table->from_end = table->columns;
    }
    return (table->from_end && table->scale > 0) ||
           fail(err, "line %zu: the table has no column of times", line->number);
}

static bool read_row(const struct line *line, struct table *table, const char *group, struct report *report,
                     struct error *err)
{
    size_t at = line->words.count;
    double number = NAN;
    for (size_t column = 1; column <= table->columns && at != SIZE_MAX; column++) {
        at = previous_cell(line, at);
        number = column == table->from_end ? quantity_number(line_word(line, at)) : number;
    }
    if (!at || at == SIZE_MAX || isnan(number))
        return fail(err, "line %zu is not a row of the table above it", line->number);
    /* --benchmark-compare puts saved runs beside this one: "test_sum (0001_abc)" and "test_sum (NOW)". */
    const char *last = line_word(line, at - 1);
    bool is_compared = at > 1 && *last == '(' && text_ends_with(last, ")");
    if (is_compared && !text_equal(last, "(NOW)"))
        return true;
    char *name = line_before(line, at - is_compared);
    size_t known = table->names.strings.count;
    bool read = string_pool_add(&table->names, name, strlen(name)) == known ||
                fail(err, "two tests are called %s; give pytest --benchmark-name=long", name);
    if (read)
        add_test(report, name, group, number * table->scale);
    free(name);
    return read;
}

static bool read_tables(const struct source *source, struct report *report, struct error *err)
{
    struct line line = {source};
    struct table table = {0};
    char *group = NULL; /* tests of different groups may have one name */
    bool read = true;
    while (read && line_next(&line)) {
        if (strstr(line.text, "- benchmark")) {
            free(group);
            group = group_in(line.text);
        }
        if (text_starts_with(line.text, TABLE_HEADING))
            read = read_heading(&line, &table, err);
        else if (text_starts_with(line.text, "---"))
            table.rules++;
        else if (table.scale > 0 && table.rules == 1)
            read = read_row(&line, &table, group, report, err);
    }
    free(group);
    string_pool_free(&table.names);
    line_free(&line);
    return read;
}

bool pytest_read(struct source *source, struct report *report, struct error *err)
{
    bool read =
        source_parse_json(source, "\"machine_info\"", err) && source_parse_json(source, "\"fullname\"", err);
    size_t known = report->results.count;
    VEC_EACH (document, &source->documents)
        read = read && read_json(document->json, report, err);
    return read && (report->results.count > known || !source_holds(source, TABLE_HEADING) ||
                    read_tables(source, report, err));
}
