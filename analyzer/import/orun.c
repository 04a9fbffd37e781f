/* orun's lines, as Sandmark joins them: a run a line, perhaps after one that describes the machine. */
#include "analyzer/import/import.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/gc.h"

#include <math.h>

static struct packer *begin_process_record(struct wire_writer *writer, const char *type)
{
    struct packer *p = wire_begin(writer, type);
    pack_u64(p, "t", 0);
    pack_u64(p, "pid", IMPORTED_PID);
    return p;
}

static struct gc_figure gc_figure_of(double number)
{
    uint64_t figure = imported_figure(number, 1);
    return MEASURED_IF(figure != UNMEASURED, figure, "orun does not give it");
}

static void write_runtime(struct wire_writer *writer, const json_t *line)
{
    const json_t *ocaml = json_object_get(line, "ocaml");
    json_t *gc = json_object_get(line, "gc"), *value;
    struct packer *p = begin_process_record(writer, "runtime");
    pack_string(p, "name", "ocaml");
    pack_string(p, "version", json_text_at(ocaml, "version"));
    wire_end(writer);
    double word_bytes = text_equal(json_text_at(ocaml, "word_size") ?: "64", "32") ? 4 : 8;
    struct gc_figures figures = {
        gc_figure_of(json_number_at(gc, "minor_collections") + json_number_at(gc, "major_collections")),
        gc_figure_of(NAN), gc_figure_of(NAN),
        gc_figure_of(json_number_at(gc, "allocated_words") * word_bytes),
        gc_figure_of(json_number_at(gc, "top_heap_words") * word_bytes)};
    p = begin_process_record(writer, "gc");
    pack_gc_figures(p, &figures);
    pack_map(p, "native");
    const char *key;
    json_object_foreach (gc, key, value) {
        double number = json_number_at(gc, key);
        if (number == floor(number) && imported_figure(number, 1) != UNMEASURED)
            pack_u64(p, key, (uint64_t)number);
        else if (isfinite(number))
            pack_double(p, key, number);
    }
    wire_end(writer);
}

/* It counts only OCaml's functions, so it is not the size of the code that assay measures. */
static void write_code_size(struct wire_writer *writer, double size_bytes)
{
    struct report report = {"orun"};
    struct error cannot_fail;
    report_add(&report, (struct report_result){"codesize", NULL, "bytes"}, size_bytes);
    if (size_bytes > 0 && report_finish(&report, &cannot_fail))
        report_write(&report, NULL, writer);
    report_free(&report);
}

static void note_facts(const json_t *line, struct report_origin *origin)
{
    static const struct {
        enum report_fact fact;
        const char *key;
    } keys[] = {{FACT_COMMIT, "commit"},  {FACT_COMMIT, "commit_id"}, {FACT_DATE, "date"},
                {FACT_DATE, "timestamp"}, {FACT_HOST, "hostname"},    {FACT_ARCH, "arch"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        origin->facts[keys[i].fact] = json_text_at(line, keys[i].key) ?: origin->facts[keys[i].fact];
}

static bool import_line(struct importer *importer, json_t *line, const struct report_origin *header,
                        struct error *err)
{
    struct imported_run run = imported_run_new(json_text_at(line, "name"));
    run.wall_ns = imported_figure(json_number_at(line, "time_secs"), NS_PER_SECOND);
    if (!run.name || run.wall_ns == UNMEASURED)
        return fail(err, "a run needs a name, and a number as its time_secs");
    run.command = json_text_at(line, "command");
    run.usage.of[USAGE_USER_NS] = imported_figure(json_number_at(line, "user_time_secs"), NS_PER_SECOND);
    run.usage.of[USAGE_SYS_NS] = imported_figure(json_number_at(line, "sys_time_secs"), NS_PER_SECOND);
    run.usage.of[USAGE_MAX_RSS_BYTES] = imported_figure(json_number_at(line, "maxrss_kB"), 1024);
    run.has_process = json_object_size(json_object_get(line, "gc")) > 0;
    run.origin = *header;
    note_facts(line, &run.origin);
    /* Any other text came from a variable ORUN_CONFIG_KEY. */
    const char *key;
    json_t *value;
    json_object_foreach (line, key, value)
        if (json_is_string(value) && !words_hold("name command", key, strlen(key)))
            string_list_add(&run.tags, "%s=%s", key, json_string_value(value));
    if (!imported_run_begin(importer, &run, err))
        return false;
    if (run.has_process)
        write_runtime(importer->writer, line);
    write_code_size(importer->writer, json_number_at(line, "codesize"));
    imported_run_end(importer, &run);
    return true;
}

/* Once a file is known to be orun's, no broken line may be passed over. */
bool orun_import(struct importer *importer, struct source *source, struct error *err)
{
    if (!source_holds(source, "\"time_secs\""))
        return true;
    if (!source_parse_json(source, "{\"", err) || !source_parse_json(source, "\"time_secs\"", err))
        return false;
    struct report_origin header = {0};
    VEC_EACH (document, &source->documents) {
        json_t *json = document->json;
        /* `jq -s` makes one array of them. */
        for (size_t i = 0; i < (json_is_array(json) ? json_array_size(json) : 1); i++) {
            json_t *line = json_is_array(json) ? json_array_get(json, i) : json;
            if (!json_object_get(line, "time_secs") && !json_object_get(line, "name"))
                note_facts(line, &header);
            else if (!import_line(importer, line, &header, err))
                return fail(err, "line %zu: %s", source_line_number(source, document->begin), err->message);
        }
    }
    return true;
}
