/* The launcher's end of the ring that shims write. Nothing in the shared memory is trusted. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/channel.h"

struct inbox {
    struct channel_memory *shared;
    uint64_t ring_bytes, tail;
    uint64_t lost;         /* messages that were damaged, or whose writers never finished */
    struct buffer message; /* a private copy of the last one taken */
};

enum inbox_state {
    INBOX_MESSAGE,
    INBOX_EMPTY,
    INBOX_BLOCKED, /* the next message is still being written, or its writer died */
};

enum inbox_state inbox_take(struct inbox *inbox);

/* Gives up on what blocks the ring, and moves to the next whole message. */
void inbox_skip(struct inbox *inbox);
