/* orun's profile files. Its hotspots are functions of the source, so inlined ones count as their own. */
#include "analyzer/compat/orun_profile.h"

#include "analyzer/render/escape.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/json/values.h"
#include "analyzer/render/text/profile.h"
#include "common/base/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { HOTSPOTS = 20 };

static int by_line(const void *left, const void *right)
{
    const struct ranking_row *a = left, *b = right;
    return ORDER(a->line, b->line);
}

/* orun's times are counts of samples, which it takes to weigh the same. */
static json_t *time_json(const struct profile *profile, struct tally part)
{
    return json_figure((uint64_t)(profile_share(profile, part) * (double)profile->stream.all.samples + 0.5));
}

static json_t *line_counts(const struct profile *profile, const struct ranking *lines,
                           const struct function *function)
{
    json_t *counts = json_array();
    VEC_EACH (row, &lines->rows)
        if (row->function == function && row->line && row->file == function->file)
            json_array_append_new(counts,
                                  json_pack("[ooo]", json_figure(row->line), time_json(profile, row->self),
                                            time_json(profile, row->total)));
    return counts;
}

static bool write_hotspots(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    struct ranking functions = rank_functions(request->profile, true), lines = rank_lines(request->profile);
    VEC_SORT(&lines.rows, by_line);
    json_t *hotspots = json_array();
    for (size_t i = 0; i < functions.rows.count && i < HOTSPOTS; i++) {
        const struct ranking_row *row = &functions.rows.items[i];
        json_array_append_new(
            hotspots, json_pack("{sososososo}", "filename",
                                json_text(row->function->file ? row->function->file : "unknown"), "function",
                                json_text(row->name), "self_time", time_json(request->profile, row->self),
                                "total_time", time_json(request->profile, row->total), "line_counts",
                                line_counts(request->profile, &lines, row->function)));
    }
    json_t *all = json_pack("{soso}", "total_samples", json_figure(request->profile->stream.all.samples),
                            "hotspots", hotspots);
    json_print(all, false, out);
    json_decref(all);
    ranking_free(&functions);
    ranking_free(&lines);
    return true;
}

static void print_hot_code(const struct profile *profile, FILE *out)
{
    struct terminal plain = {out};
    struct ranking functions = rank_functions(profile, false);
    profile_print_summary(profile, 0, &plain);
    fputc('\n', out);
    ranking_print(&functions, profile, "function", HOTSPOTS, 0, &plain);
    ranking_free(&functions);
    function_list hot = {0};
    find_hot_functions(profile, ANNOTATION_FUNCTION_SHARE, &hot);
    VEC_EACH (function, &hot) {
        struct annotation annotation = annotation_build(profile, *function);
        annotation_trim(&annotation, profile, ANNOTATION_INSTRUCTION_SHARE, ANNOTATION_CONTEXT_ROWS);
        fputc('\n', out);
        annotation_print(&annotation, profile, *function, &plain);
        annotation_free(&annotation);
    }
    VEC_FREE(&hot);
}

/* What `top` and `annotate` print, as a page. */
static bool write_page(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        alloc_failed();
    print_hot_code(request->profile, memory);
    if (fclose(memory) != 0)
        alloc_failed();
    struct buffer page = {0};
    for (char *rest = text; rest;) {
        escape_xml(&page, strsep(&rest, "\n"));
        buffer_putc(&page, '\n');
    }
    fprintf(out, "<!doctype html>\n<meta charset=\"utf-8\">\n<title>Hotspots</title>\n<pre>%s</pre>\n",
            buffer_text(&page));
    buffer_free(&page);
    free(text);
    return true;
}

static const struct orun_file {
    const char *suffix;
    bool (*write)(const struct export_request *request, FILE *out, struct error *err);
} files[] = {
    {".prof.json", write_hotspots},
    {"_prof_results/hotspots.html", write_page},
    {"_prof_results/trace.json", export_trace},
};

static bool write_file(const struct orun_file *file, const struct export_request *request, const char *name,
                       struct error *err)
{
    char *path = xformat("%s%s", name, file->suffix);
    struct output_file out;
    bool ok = output_file_open(&out, path, (struct output_rules){0}, err) &&
              file->write(request, out.stream, err) && output_file_commit(&out, err);
    output_file_discard(&out);
    free(path);
    return ok;
}

bool orun_profile_write(const struct run *run, struct symbols *symbols, const char *name, struct error *err)
{
    struct profile *profile = profile_new(symbols, &run, 1, NULL, err);
    if (!profile)
        return false;
    struct export_request request = {{&run, 1}, symbols, profile, .inlined = true};
    char *folder = xformat("%s_prof_results", name);
    bool ok = mkdir(folder, 0777) == 0 || errno == EEXIST ||
              fail(err, "cannot create %s: %s", folder, strerror(errno));
    for (size_t i = 0; ok && i < COUNT_OF(files); i++)
        ok = write_file(&files[i], &request, name, err);
    free(folder);
    profile_free(profile);
    return ok;
}
