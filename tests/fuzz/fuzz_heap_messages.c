/* What the allocation sampler sends: each msgpack value of the input is one message.
 * Seeds: allocations/seeds/messages */
#include "common/wire/decode.h"
#include "launcher/sampler/alloc_coverage.h"
#include "launcher/sampler/alloc_source.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct object_table *objects = object_table_new(&writer);
    struct collector *first = collector_new(&writer, objects, 0);
    struct alloc_source source = {collector_beside(first), collector_beside(first), {"bytes", "malloc"}};
    struct alloc_coverage coverage = {0};
    struct wire_decoder decoder = {0};
    const char *bytes = (const char *)data;
    for (size_t length; wire_measure(bytes, size, &length) == WIRE_WHOLE; bytes += length, size -= length) {
        const wire_value *body = wire_decode(&decoder, bytes, length);
        char *type = wire_string(body, "type");
        if (type) {
            alloc_coverage_message(&coverage, type, body);
            alloc_source_deliver(&source, type, body);
        }
        free(type);
    }
    alloc_source_close(&source);
    alloc_coverage_free(&coverage);
    wire_decoder_free(&decoder);
    collector_free(source.allocated);
    collector_free(source.peak);
    collector_free(first);
    object_table_free(objects);
    wire_writer_free(&writer);
    return 0;
}
