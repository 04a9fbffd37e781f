/* Recordings, from the bytes to the summary. Seeds: recordings/v*.assay */
#include "tests/fuzz/fuzz.h"

#include "analyzer/recording/recording.h"
#include "analyzer/render/run_json.h"
#include "analyzer/render/summary.h"
#include "common/wire/frame.h"

#include <endian.h>
#include <string.h>

/* Without this, no mutation would get past a checksum. */
static void mend_checksums(char *bytes, size_t size)
{
    size_t length;
    for (; wire_measure(bytes, size, &length) == WIRE_WHOLE && length > FRAME_CRC_BYTES;
         bytes += length, size -= length) {
        uint32_t checksum = htobe32(frame_checksum(bytes, length));
        memcpy(bytes + length - FRAME_CRC_BYTES, &checksum, FRAME_CRC_BYTES);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct terminal nowhere;
    if (!nowhere.out)
        nowhere = (struct terminal){fopen("/dev/null", "w"), true, 80};
    char *bytes = xmemdup(data, size);
    mend_checksums(bytes, size);
    struct error err;
    struct recording *recording = recording_open(fuzz_input_path((uint8_t *)bytes, size), &err);
    free(bytes);
    if (!recording)
        return 0;
    struct symbols *symbols = symbols_new();
    VEC_EACH (run, &recording->runs) {
        json_decref(run_to_json(symbols, *run));
        summary_print(&(struct run_summary){&nowhere, symbols, *run, size % 2});
    }
    symbols_free(symbols);
    recording_close(recording);
    return 0;
}
