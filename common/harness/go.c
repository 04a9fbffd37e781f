/* `go test -bench`, as text or with -json: lines of a name, a count, and pairs of a value and its unit. */
#include "common/base/text.h"
#include "common/harness/harness.h"
#include "common/harness/quantity.h"

#include <ctype.h>
#include <math.h>

#define PREFIX "Benchmark"

struct reader {
    struct report *report;
    char *package, *name; /* or NULL; what a benchmark prints can part its name from its figures */
    size_t name_offset;
    size_t suffix_length; /* of "-8", if every name ends so */
    bool is_live;         /* the offsets are those of the output */
};

static bool is_name(const char *word)
{
    return text_starts_with(word, PREFIX) && !islower((unsigned char)word[strlen(PREFIX)]);
}

/* The index of the count of iterations, or SIZE_MAX if the line has no figures. */
static size_t find_count(const struct line *line)
{
    size_t unit = line_find(line, "ns/op");
    bool in_place = is_name(line_word(line, 0)) && line->words.count >= 4 &&
                    !isnan(quantity_number(line_word(line, 1)) + quantity_number(line_word(line, 2)));
    return in_place ? 1 : unit >= 2 && unit < line->words.count ? unit - 2 : SIZE_MAX;
}

/* GOMAXPROCS differs between machines, so it is part of the names only where -cpu made it vary. */
static size_t shared_suffix_length(const struct source *source)
{
    char *suffix = NULL;
    bool shared = true;
    struct line line = {source};
    while (shared && line_next(&line)) {
        if (!is_name(line_word(&line, 0)) || line.words.count == 1 || text_equal(line_word(&line, 1), "---"))
            continue;
        const char *dash = strrchr(line_word(&line, 0), '-');
        shared = dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")] &&
                 (!suffix || text_equal(suffix, dash));
        if (shared && !suffix)
            suffix = xstrdup(dash);
        /* Other lines may begin with the word too. */
        shared |= !dash && find_count(&line) == SIZE_MAX;
    }
    size_t length = shared && suffix ? strlen(suffix) : 0;
    free(suffix);
    line_free(&line);
    return length;
}

static void take_name(struct reader *r, const char *word)
{
    size_t length = strlen(word);
    const char *dash = strrchr(word, '-');
    bool has_suffix = dash && strlen(dash) == r->suffix_length && !dash[1 + strspn(dash + 1, "0123456789")];
    free(r->name);
    r->name = xmemdup(word, has_suffix ? length - r->suffix_length : length);
}

static bool read_figures(struct reader *r, const struct line *line, size_t count_at, struct error *err)
{
    bool has_time = line_find(line, "ns/op") < line->words.count, read = true;
    r->report->iterations += quantity_number(line_word(line, count_at));
    char *frame = xmemdup(r->name, strcspn(r->name, "/-"));
    for (size_t i = count_at + 1; read && i + 1 < line->words.count; i += 2) {
        const char *unit = line_word(line, i + 1);
        bool is_time = text_equal(unit, "ns/op");
        double number = strchr(line_word(line, i), ',') ? NAN : quantity_number(line_word(line, i));
        struct report_result result = {r->name,
                                       is_time ? NULL : unit,
                                       unit,
                                       quantity_is_rate(unit),
                                       is_time || (!has_time && i == count_at + 1),
                                       r->package,
                                       frame};
        result.unit = is_time || text_ends_with(unit, "-ns/op") ? "ns"
                      : text_equal(unit, "B/op")                ? "bytes"
                                                                : unit;
        result.begin_offset = r->name_offset;
        result.end_offset = r->is_live ? line->end : 0;
        if (!isnan(number))
            report_add(r->report, result, number);
        else if (is_time)
            read = fail(err, "line %zu: '%s' is not a number", line->number, line_word(line, i));
    }
    free(frame);
    free(r->name);
    r->name = NULL;
    return read;
}

static void read_setting(struct reader *r, const struct line *line)
{
    static const char *const keys[REPORT_FACTS] = {
        [FACT_COMMIT] = "commit:", [FACT_DATE] = "date:", [FACT_CPU] = "cpu:", [FACT_ARCH] = "goarch:"};
    for (int fact = 0; fact < REPORT_FACTS; fact++)
        if (keys[fact] && text_equal(line_word(line, 0), keys[fact]))
            report_note(r->report, fact, line_from(line, 1));
    if (text_equal(line_word(line, 0), "pkg:")) {
        free(r->package);
        r->package = xstrdup(line_from(line, 1));
    }
}

/* "--- SKIP: BenchmarkSum", perhaps after the name. */
static void read_ending(struct reader *r, const struct line *line)
{
    size_t at = line_find(line, "---");
    bool skipped = text_equal(line_word(line, at + 1), "SKIP:");
    if (!(skipped || text_equal(line_word(line, at + 1), "FAIL:")) || !is_name(line_word(line, at + 2)))
        return;
    take_name(r, line_word(line, at + 2));
    report_add_missing(r->report, (struct report_result){r->name, NULL, "ns", .judged = true, r->package},
                       skipped ? "the harness skipped it" : "it failed", skipped);
}

static bool read_text(const struct source *source, bool is_live, struct report *report, struct error *err)
{
    if (!source_holds(source, "ns/op") && !source_holds(source, "goos: "))
        return true;
    struct reader r = {report, .suffix_length = shared_suffix_length(source), .is_live = is_live};
    struct line line = {source};
    bool read = true;
    while (read && line_next(&line)) {
        size_t count_at = find_count(&line);
        if (is_name(line_word(&line, 0))) {
            take_name(&r, line_word(&line, 0));
            r.name_offset = line.begin;
        }
        if (count_at != SIZE_MAX && r.name && isdigit((unsigned char)*line_word(&line, count_at)))
            read = read_figures(&r, &line, count_at, err);
        read_setting(&r, &line);
        read_ending(&r, &line);
    }
    line_free(&line);
    free(r.package);
    free(r.name);
    return read;
}

bool go_read(struct source *source, struct report *report, struct error *err)
{
    if (!source_holds(source, PREFIX))
        return true;
    if (!source_holds(source, "\"Action\""))
        return read_text(source, true, report, err);
    if (!source_parse_json(source, "\"Action\"", err))
        return false;
    struct buffer text = {0};
    const char *date = NULL;
    VEC_EACH (event, &source->documents) {
        buffer_puts(&text, json_text_at(event->json, "Output") ?: "");
        date = date ?: json_text_at(event->json, "Time");
    }
    report_note(report, FACT_DATE, date);
    struct source printed = source_of(text.data, text.size);
    bool read = read_text(text.size ? &printed : source, !text.size, report, err);
    source_free(&printed);
    buffer_free(&text);
    return read;
}
