/* Recordings, from the bytes to the summary. Seeds: records/tree records/runtime records/background */
#include "analyzer/render/json/run.h"
#include "analyzer/render/text/summary.h"
#include "tests/fuzz/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct recording *recording = open_framed(data, size);
    if (!recording)
        return 0;
    struct terminal terminal = {discarded(), true, 80};
    struct symbols *symbols = symbols_new();
    VEC_EACH (run, &recording->runs) {
        json_decref(run_totals_to_json(symbols, *run));
        VEC_EACH (process, &(*run)->processes)
            json_decref(process_to_json(symbols, *run, *process));
        summary_print(&(struct run_summary){&terminal, symbols, *run, size % 2});
    }
    symbols_free(symbols);
    recording_close(recording);
    return 0;
}
