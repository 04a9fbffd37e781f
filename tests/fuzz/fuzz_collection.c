/* Finding, merging and stripping the runs of a recording. Seeds: suites/[a-z]*.assay */
#include "analyzer/collection/gaps.h"
#include "analyzer/collection/strip.h"
#include "common/wire/frame.h"
#include "tests/fuzz/fuzz.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>

/* Mutations would otherwise never get past the checksums. */
static void mend_checksums(char *bytes, size_t size)
{
    for (size_t at = 0, length; wire_measure(bytes + at, size - at, &length) == WIRE_WHOLE; at += length) {
        if (length > FRAME_CRC_BYTES) {
            uint32_t checksum = htobe32(frame_checksum(bytes + at, length));
            memcpy(bytes + at + length - FRAME_CRC_BYTES, &checksum, FRAME_CRC_BYTES);
        }
    }
}

static void try_merge(const char *path, struct wire_writer *out)
{
    struct error err;
    struct catalog *catalog = catalog_scan(path, &err);
    if (!catalog)
        return;
    struct merge merge = {0};
    string_list gaps = {0};
    merge_add(&merge, catalog);
    merge_sort(&merge);
    gaps_describe(&merge.runs, &gaps);
    (void)!merge_write(&merge, out, &err);
    string_list_free(&gaps);
    merge_free(&merge);
}

static void try_strip(const char *path, struct wire_writer *out)
{
    struct error err;
    struct recording *recording = catalog_open_runs(path, "a", &err);
    struct selection kept = {0};
    if (recording && selection_add(&kept, SELECT_SKIP, "sh", &err)) {
        struct symbols *symbols = symbols_new();
        struct strip strip = {&kept, function_filter_new(symbols, NULL)};
        strip_write(&strip, recording, out);
        function_filter_free(strip.filter);
        strip_free(&strip);
        symbols_free(symbols);
    }
    selection_free(&kept);
    recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = xmemdup(data, size);
    mend_checksums(bytes, size);
    const char *path = fuzz_input_path((const uint8_t *)bytes, size);
    struct wire_writer out;
    wire_writer_init(&out, open("/dev/null", O_WRONLY | O_CLOEXEC));
    try_merge(path, &out);
    try_strip(path, &out);
    close(out.fd);
    wire_writer_free(&out);
    free(bytes);
    return 0;
}
