/* Messages and files over a pair of streams, between the host and its agent on a target. A message is
 * a record, as in a recording. The host trusts none that it receives. */
#pragma once

#include "common/wire/decode.h"
#include "common/wire/writer.h"
#include "launcher/remote/transport.h"

/* Opens whatever a target says, since its shell's start-up files may print something first. */
#define LINK_GREETING "assay-link-1"

struct link {
    const char *peer; /* borrowed, for messages */
    pid_t transport;  /* or 0, if the link only borrows its descriptors */
    int input_fd;
    struct wire_writer output; /* send with wire_begin and wire_end; receiving flushes it */
    struct buffer received;
    size_t consumed;
    struct wire_decoder decoder;
};

/* A link over descriptors that stay the caller's. */
void link_init(struct link *link, const char *peer, int input_fd, int output_fd);

/* Runs `line` on the target and waits for its greeting. Close the link whatever the result. */
MUST_CHECK bool link_open(struct link *link, const struct target *target, const char *line,
                          struct error *err);

/* Ends the output and waits for the transport. Returns true if that ended well. */
bool link_close(struct link *link);

/* The next message, which holds until the next call. An `error` message from the peer gives NULL too. */
const wire_value *link_receive(struct link *link, struct error *err);
/* The same, for a message that must be of this type. */
const wire_value *link_expect(struct link *link, const char *type, struct error *err);
bool message_is(const wire_value *message, const char *type);

/* The next line of plain text, which the caller frees, or NULL. */
char *link_receive_line(struct link *link, struct error *err);

/* Sends a message that has nothing but a type. */
void link_say(struct link *link, const char *type);

/* A file's contents, from the descriptor's position to its end. `name` is for messages. */
MUST_CHECK bool link_send_file(struct link *link, int fd, const char *name, struct error *err);
MUST_CHECK bool link_receive_file(struct link *link, int fd, const char *name, struct error *err);
/* The same, into a new file. */
MUST_CHECK bool link_receive_path(struct link *link, const char *path, mode_t mode, struct error *err);
