/* The shims' ring and messages: each msgpack value of the input is put in the ring as a shim would put it,
 * and what is left as a wild pointer would. Seeds: recordings/v*.assay */
#include "tests/fuzz/fuzz.h"

#include "common/wire/decode.h"
#include "launcher/channel/inbox.h"
#include "launcher/observers/shim_messages.h"
#include "launcher/session/objects.h"

#include <string.h>
#include <sys/param.h>

enum { RING_BYTES = 1 << 16 };

static void fill(struct channel_memory *shared, const char *bytes, size_t size)
{
    size_t length;
    for (; wire_measure(bytes, size, &length) == WIRE_WHOLE &&
           shared->head + channel_span(length) <= RING_BYTES;
         bytes += length, size -= length) {
        struct channel_message *message = (void *)(shared->ring + shared->head);
        *message = (struct channel_message){shared->head + 1, (uint32_t)length,
                                            (uint32_t)channel_hash(bytes, length)};
        memcpy(message + 1, bytes, length);
        shared->head += channel_span(length);
    }
    size = MIN(size, RING_BYTES - shared->head);
    memcpy(shared->ring + shared->head, bytes, size);
    shared->head += size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct channel_memory *shared;
    if (!shared)
        shared = aligned_alloc(4096, sizeof *shared + RING_BYTES);
    memset(shared->ring, 0, RING_BYTES);
    shared->head = 0;
    fill(shared, (const char *)data, size);

    struct session session = {.log_fd = -1};
    wire_writer_init(&session.writer, -1);
    session.objects = object_table_new(&session.writer);
    struct inbox inbox = {shared, RING_BYTES};
    struct wire_decoder decoder = {0};
    for (enum inbox_state state; (state = inbox_take(&inbox)) != INBOX_EMPTY;) {
        if (state == INBOX_MESSAGE)
            message_handle(&session, wire_decode(&decoder, inbox.message.data, inbox.message.size));
        else
            inbox_skip(&inbox);
    }
    wire_decoder_free(&decoder);
    buffer_free(&inbox.message);
    session_free(&session);
    return 0;
}
