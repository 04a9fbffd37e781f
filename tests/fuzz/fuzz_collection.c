/* Merging or stripping a recording. What either writes must open again, undamaged and with every run.
 * Seeds: records/suite records/profile records/tree records/adopted records/process-zero */
#include "analyzer/collection/gaps.h"
#include "analyzer/collection/strip.h"
#include "tests/fuzz/records.h"

/* Each returns how many runs it wrote. */

static size_t merge(const char *path, struct wire_writer *out)
{
    struct error err;
    struct catalog *catalog = catalog_scan(path, &err);
    if (!catalog)
        return 0;
    struct merge merge = {0};
    string_list gaps = {0};
    merge_add(&merge, catalog);
    merge_sort(&merge);
    gaps_describe(&merge.runs, &gaps);
    size_t runs = merge_write(&merge, out, &err) ? merge.runs.count : 0;
    string_list_free(&gaps);
    merge_free(&merge);
    return runs;
}

static size_t strip(const char *path, struct wire_writer *out)
{
    static struct selection kept;
    static struct pattern *unwanted;
    struct error err;
    if (!unwanted && !(selection_add(&kept, SELECT_SKIP, "sh", &err) && (unwanted = pattern_new("m", &err))))
        abort();
    struct recording *recording = recording_read(path, &(struct run_choice){"a"}, &err);
    if (!recording)
        return 0;
    struct symbols *symbols = symbols_new();
    struct strip strip = {&kept, function_filter_new(symbols, unwanted)};
    strip_write(&strip, recording, out);
    size_t runs = recording->runs.count;
    function_filter_free(strip.filter);
    strip_free(&strip);
    symbols_free(symbols);
    recording_close(recording);
    return runs;
}

static void check_written(int fd, size_t runs)
{
    char *path = xformat("/proc/self/fd/%d", fd);
    struct error err;
    struct catalog *catalog = catalog_scan(path, &err);
    if (!catalog || catalog->warnings.count || catalog->runs.count != runs)
        abort();
    catalog_free(catalog);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wire_writer out;
    wire_writer_init(&out, memfd_create("output", MFD_CLOEXEC));
    size_t runs = (size % 3 ? strip : merge)(framed_path(data, size), &out);
    if (runs && wire_flush(&out))
        check_written(out.fd, runs);
    close(out.fd);
    wire_writer_free(&out);
    return 0;
}
