/* Takes messages from the shared ring. */
#include "launcher/channel/inbox.h"

#include <sys/param.h>

/* The bytes that writers have reserved. A head that makes no sense was scribbled on, and is put back. */
static uint64_t backlog(struct inbox *inbox)
{
    uint64_t bytes = atomic_load(&inbox->shared->head) - inbox->tail;
    if (bytes <= inbox->ring_bytes && bytes % CHANNEL_ALIGNMENT == 0)
        return bytes;
    atomic_store(&inbox->shared->head, inbox->tail);
    inbox->lost++;
    return 0;
}

static const volatile struct channel_message *stamped_message(const struct inbox *inbox)
{
    struct channel_message *message = (void *)(inbox->shared->ring + inbox->tail % inbox->ring_bytes);
    return atomic_load_explicit(&message->stamp, memory_order_acquire) == inbox->tail + 1 ? message : NULL;
}

enum inbox_state inbox_take(struct inbox *inbox)
{
    for (;; inbox_skip(inbox)) {
        uint64_t reserved = backlog(inbox);
        const volatile struct channel_message *message = reserved ? stamped_message(inbox) : NULL;
        if (!message) {
            atomic_store(&inbox->shared->tail, inbox->tail);
            return reserved ? INBOX_BLOCKED : INBOX_EMPTY;
        }
        size_t size = message->size;
        if (channel_span(size) > reserved)
            continue;
        size_t at = (inbox->tail + sizeof *message) % inbox->ring_bytes;
        size_t before_end = MIN(size, inbox->ring_bytes - at);
        buffer_truncate(&inbox->message, 0);
        buffer_append(&inbox->message, inbox->shared->ring + at, before_end);
        buffer_append(&inbox->message, inbox->shared->ring, size - before_end);
        if ((uint32_t)channel_hash(inbox->message.data, size) == message->checksum) {
            atomic_store(&inbox->shared->tail, inbox->tail += channel_span(size));
            return INBOX_MESSAGE;
        }
    }
}

void inbox_skip(struct inbox *inbox)
{
    uint64_t end = inbox->tail + backlog(inbox);
    inbox->lost += inbox->tail != end;
    while (inbox->tail != end) {
        inbox->tail += CHANNEL_ALIGNMENT;
        if (stamped_message(inbox))
            break;
    }
}
