/* assay dump */
#include "analyzer/cli/commands.h"
#include "analyzer/render/json/values.h"
#include "common/base/options.h"
#include "common/records/scan.h"

static const struct command_spec spec = {
    .name = "assay dump",
    .operands = "FILE",
    .about = "Print every record of a recording, one JSON value a line. It exits 1 if any is damaged.",
    .examples = "assay dump build.assay",
};

static int dump(void *parsed, const string_list *paths)
{
    (void)parsed;
    if (paths->count != 1)
        return options_wrong(&spec, "name one recording");
    const char *path = paths->items[0];
    struct error err;
    struct file_view file;
    if (!scan_open_file(&file, path, &err))
        return error_report(&err, STATUS_FAILED);
    struct record_scan scan;
    scan_begin(&scan, &file);
    while (scan_next(&scan)) {
        if (scan.record.body) {
            json_print_wire(scan.record.body, stdout);
            putchar('\n');
        }
    }
    bool ok = scan.records || scan_check(&scan, path, &err);
    string_list warnings = {0};
    if (ok)
        scan_describe_damage(&scan, path, &warnings);
    VEC_EACH (warning, &warnings)
        warn_user("%s", *warning);
    string_list_free(&warnings);
    scan_end(&scan);
    file_view_close(&file);
    return !ok ? error_report(&err, STATUS_FAILED) : scan.damaged_bytes ? STATUS_FAILED : STATUS_DONE;
}

int dump_main(int argc, char **argv)
{
    return options_run(&spec, argc, argv, NULL, dump);
}
