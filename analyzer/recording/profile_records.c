/* Unpacks a run's samples, a block at a time. */
#include "analyzer/recording/profile_records.h"

#include "common/wire/decode.h"

bool stored_block_unpack(const struct stored_block *stored, struct sample_block *block)
{
    /* The densest that a recorder writes is the deepest stack, all new, for each sample's few bytes. */
    enum { MOST_ROWS_PER_BYTE = 1024, LEAST_RECORD_BYTES = 64 };
    struct wire_decoder decoder = {0};
    const wire_value *record = wire_decode(&decoder, stored->bytes, stored->size);
    size_t data_bytes;
    wire_as_bytes(wire_get(record, "data"), &data_bytes);
    uint64_t rows =
        wire_u64(record, "frames", 0) + wire_u64(record, "stacks", 0) + wire_u64(record, "count", 0);
    struct error ignored;
    bool ok = rows / MOST_ROWS_PER_BYTE <= data_bytes + LEAST_RECORD_BYTES &&
              sample_block_unpack(block, record, &ignored);
    wire_decoder_free(&decoder);
    return ok;
}

void profile_records_free(struct profile_records *records)
{
    VEC_EACH (stream, &records->streams)
        VEC_FREE(&stream->blocks);
    VEC_FREE(&records->streams);
    VEC_FREE(&records->threads);
    VEC_FREE(&records->thread_times);
    VEC_FREE(&records->kernel_symbols);
    VEC_FREE(&records->vdso_symbols);
    VEC_EACH (method, &records->jit) {
        VEC_FREE(&method->functions);
        VEC_FREE(&method->calls);
    }
    VEC_FREE(&records->jit);
    VEC_FREE(&records->functions);
    int_map_free(&records->function_by_id);
    VEC_FREE(&records->spans);
}
