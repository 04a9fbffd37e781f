/* Other tools' results, which `import` and `bench` read with the same parsers, and what --metric matches.
 * What is imported must open again with every run. Seeds: harnesses/samples/?* */
#include "analyzer/import/import.h"
#include "analyzer/recording/recording.h"
#include "launcher/driver/own_metrics.h"
#include "tests/fuzz/fuzz.h"

static void check_written(int fd, size_t runs)
{
    char *path = xformat("/proc/self/fd/%d", fd);
    struct error err;
    struct recording *recording = recording_open(path, &err);
    if (!recording || recording->warnings.count || recording->runs.count != runs)
        abort();
    VEC_EACH (run, &recording->runs)
        if (!(*run)->complete)
            abort();
    recording_close(recording);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wire_writer out;
    wire_writer_init(&out, memfd_create("output", MFD_CLOEXEC));
    struct importer importer = {&out, &(string_list){0}, .path = "file"};
    struct error err;
    if (import_bytes(&importer, (const char *)data, size, &err) && wire_flush(&out))
        check_written(out.fd, importer.runs);
    close(out.fd);
    wire_writer_free(&out);

    struct source source = source_of((const char *)data, size);
    struct report report = {0};
    own_metrics_read(&(string_list){(char *[]){"first=(\\S*) *(\\S*)"}, 1}, &source, &report);
    report_free(&report);
    source_free(&source);
    return 0;
}
