/* The columns of a `samples` record, compressed here so that mutations reach past zstd. The first five
 * bytes are the record's numbers. What decodes must survive another round. Seeds: sampler/seeds/columns */
#include "common/samples/block.h"
#include "common/wire/decode.h"
#include "common/wire/writer.h"
#include "tests/fuzz/fuzz.h"

#include <zstd.h>

static const char *const keys[] = {"first_frame", "frames", "first_stack", "stacks", "count"};

static bool unpack(struct packer *p, struct sample_block *block)
{
    struct wire_decoder decoder = {0};
    struct error err;
    bool unpacked =
        pack_finish(p) && sample_block_unpack(block, wire_decode(&decoder, p->data, p->size), &err);
    wire_decoder_free(&decoder);
    return unpacked;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < COUNT_OF(keys))
        return 0;
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct packer *p = wire_begin(&writer, "samples");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        pack_u64(p, keys[i], data[i]);
    size_t capacity = ZSTD_compressBound(size);
    char *compressed = xrealloc(NULL, capacity, 1);
    pack_bytes(p, "data", compressed,
               ZSTD_compress(compressed, capacity, data + COUNT_OF(keys), size - COUNT_OF(keys), 1));
    struct sample_block block = {0};
    if (unpack(p, &block)) {
        sample_block_pack(&block, wire_begin(&writer, "samples"));
        if (!unpack(p, &block))
            abort();
    }
    sample_block_free(&block);
    free(compressed);
    wire_writer_free(&writer);
    return 0;
}
