/* What the shim's timers send, with an interpreter's frames: each msgpack value of the input is one message.
 * Seeds: interpreters/seeds/messages */
#include "common/wire/decode.h"
#include "launcher/sampler/timer_source.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    struct object_table *objects = object_table_new(&writer);
    struct collector *collector = collector_new(&writer, objects, 0);
    collector_interpreters(collector)->beside_perf = size % 2;
    struct wire_decoder decoder = {0};
    const char *bytes = (const char *)data;
    for (size_t length; wire_measure(bytes, size, &length) == WIRE_WHOLE; bytes += length, size -= length) {
        const wire_value *body = wire_decode(&decoder, bytes, length);
        char *type = wire_string(body, "type");
        if (type)
            timer_source_deliver(collector, type, body);
        free(type);
    }
    wire_decoder_free(&decoder);
    collector_free(collector);
    object_table_free(objects);
    wire_writer_free(&writer);
    return 0;
}
