/* Finds a file's format, and makes a run of each repetition in a harness's report. */
#include "analyzer/import/import.h"

#include "common/base/text.h"

#include <math.h>
#include <strings.h>

/* Each repetition is a run that lists every result. */
#define MOST_CELLS 5e7

static const struct tool {
    const char *name;
    import_reader *read;
} tools[] = {{"hyperfine", hyperfine_import}, {"orun", orun_import}};

bool import_format_exists(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (strcasecmp(name, tools[i].name) == 0)
            return true;
    return harness_named(name);
}

/* Takes each result's next value from that origin, if it has one. `next` says where each has got to. */
static bool take_repetition(const struct report *report, size_t origin, size_t *next, double *numbers)
{
    bool any = false;
    for (size_t i = 0; i < report->results.count; i++) {
        const struct report_result *result = &report->results.items[i];
        bool has_one = next[i] < result->values.count && result->values.items[next[i]].origin == origin;
        numbers[i] = has_one ? result->values.items[next[i]++].number : NAN;
        any |= has_one;
    }
    return any;
}

static bool write_report(struct importer *importer, const struct report *report, struct error *err)
{
    size_t *next = xcalloc(report->results.count, sizeof *next);
    double *numbers = xcalloc(report->results.count, sizeof *numbers);
    bool written = true;
    for (size_t origin = 0; written && origin < report->origins.count; origin++) {
        const char *program = report->origins.items[origin].facts[FACT_PROGRAM];
        while (written && take_repetition(report, origin, next, numbers)) {
            struct imported_run run = imported_run_new(program ? path_base_name(program) : report->harness);
            run.command = program;
            run.origin = report->origins.items[origin];
            run.series = origin;
            written = (double)importer->runs * (double)report->results.count < MOST_CELLS ||
                      fail(err, "its results times its repetitions are over %.0f; split it", MOST_CELLS);
            if ((written = written && imported_run_begin(importer, &run, err))) {
                report_write(report, numbers, importer->writer);
                imported_run_end(importer, &run);
            }
        }
    }
    free(next);
    free(numbers);
    const struct report_result *first = report->results.items;
    return written && (importer->runs || !first ||
                       fail(err, "no benchmark has a result; of %s, %s", first->name, first->reason));
}

static bool read_as(const char *format, struct importer *importer, struct source *source, struct error *err)
{
    for (size_t i = 0; !importer->runs && i < COUNT_OF(tools); i++) {
        importer->format = tools[i].name;
        if ((!format || strcasecmp(format, tools[i].name) == 0) && !tools[i].read(importer, source, err))
            return false;
    }
    if (importer->runs || (format && !harness_named(format)))
        return true;
    struct report report = {0};
    bool read = harness_read(format ? harness_named(format) : NULL, source, &report, err);
    importer->format = report.harness;
    read = read && write_report(importer, &report, err);
    report_free(&report);
    return read;
}

static const char *foreign_kind(const char *bytes, size_t size)
{
    static const char *const kinds[][2] = {
        {"\xff\xfe", "is in UTF-16; save it as UTF-8"},
        {"\xfe\xff", "is in UTF-16; save it as UTF-8"},
        {"\x1f\x8b", "is compressed with gzip; unpack it first"},
        {"PK\3\4", "is a zip file; unpack it first"},
        {"\177ELF", "is a program; 'assay bench' runs one and reads its results"},
        {"\xde", "looks like a recording; 'assay merge' joins those"},
        {"command,mean,", "is hyperfine's CSV, which lacks each run's time; use its --export-json"},
        {"\"Benchmark\",\"Mode\"", "is JMH's CSV; use its -rf json"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (size >= strlen(kinds[i][0]) && memcmp(bytes, kinds[i][0], strlen(kinds[i][0])) == 0)
            return kinds[i][1];
    return NULL;
}

static bool explain_nothing(const char *format, struct importer *importer, struct source *source,
                            struct error *err)
{
    const char *first = buffer_text(&source->text) + strspn(buffer_text(&source->text), " \t\n");
    if (!*first)
        return fail(err, "it is empty");
    if (format && read_as(NULL, importer, source, err) && importer->runs)
        return fail(err, "it has no results of %s, but those of %s", format, importer->format);
    if ((*first == '{' || *first == '[') && !source_parse_json(source, "\"", err))
        return false;
    return fail(err, "it has no results of %s", format ?: IMPORT_FORMATS);
}

bool import_bytes(struct importer *importer, const char *bytes, size_t size, struct error *err)
{
    const char *format = importer->format, *foreign = foreign_kind(bytes, size);
    if (foreign)
        return fail(err, "it %s", foreign);
    struct buffer identity = {0};
    buffer_printf(&identity, "%s %s %s %llx", importer->path, importer->name ?: "", importer->date ?: "",
                  (unsigned long long)hash_bytes(size ? bytes : "", size));
    VEC_EACH (tag, importer->tags)
        buffer_printf(&identity, " %s", *tag);
    importer->file_id = hash_bytes(identity.data, identity.size);
    buffer_free(&identity);
    struct source source = source_of(bytes, size);
    bool read = read_as(format, importer, &source, err) &&
                (importer->runs || explain_nothing(format, importer, &source, err));
    source_free(&source);
    return read;
}
