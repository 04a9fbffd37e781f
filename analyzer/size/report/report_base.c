/* Reads the metadata.json of an earlier report, whether assay or the script that it replaces wrote it. */
#include "analyzer/size/report/report.h"

#include <jansson.h>

#define ROW_LIMIT_BYTES ((json_int_t)1 << 56)

static bool fits(json_int_t bytes, int64_t sum_so_far)
{
    return bytes >= 0 && bytes < ROW_LIMIT_BYTES - sum_so_far;
}

static bool read_list(struct size_tally *tally, json_t *rows)
{
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        const int64_t *total = tally->nodes.items[0].sides[SIDE_BASE].bytes;
        const char *label;
        json_int_t vm;
        json_int_t file;
        bool by_memory = tally->query->by_memory;
        if (json_unpack(row, "{ss sI sI}", tally->query->sources[0].name, &label,
                        by_memory ? "ram" : "vmsize", &vm, by_memory ? "flash" : "filesize", &file) != 0 ||
            !fits(vm, total[DOMAIN_VM]) || !fits(file, total[DOMAIN_FILE]))
            return false;
        size_tally_add_row(tally, label, SIDE_BASE,
                           &(struct size_figures){{[DOMAIN_VM] = vm, [DOMAIN_FILE] = file}});
    }
    return json_is_array(rows);
}

bool size_report_read_base(struct size_report *report, const char *path, const struct file_view *text,
                           struct error *err)
{
    json_error_t problem;
    json_t *metadata = json_loadb(text->data, text->size, 0, &problem);
    bool ok = metadata || fail(err, "%s:%d: %s", path, problem.line, problem.text);
    for (size_t i = 0; ok && i < LIST_COUNT; i++)
        ok = read_list(&report->lists[i].tally, json_object_get(metadata, report_keys[i].head)) ||
             fail(err,
                  "%s is not the metadata of a report like this one: '%s' must list rows with '%s', 'vmsize' "
                  "and 'filesize'",
                  path, report_keys[i].head, report->lists[i].query.sources[0].name);
    /* Reports from before flash and RAM were measured lack them. */
    json_t *memory = json_object_get(metadata, report_memory_keys.head);
    report->has_memory[SIDE_BASE] = report->has_memory[SIDE_HEAD] && memory;
    if (ok && report->has_memory[SIDE_BASE] && !read_list(&report->memory.tally, memory))
        ok = fail(err, "%s is damaged: '%s' must list rows with 'shortsymbols', 'flash' and 'ram'", path,
                  report_memory_keys.head);
    json_decref(metadata);
    return ok;
}
