/* Frames messages and files on a byte stream. */
#include "launcher/remote/link.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10, MAX_MESSAGE_BYTES = 16 << 20, MAX_LINES_BEFORE_GREETING = 10000 };

void link_init(struct link *link, const char *peer, int input_fd, int output_fd)
{
    *link = (struct link){.peer = peer, .input_fd = input_fd};
    wire_writer_init(&link->output, output_fd);
}

static bool await_greeting(struct link *link, struct error *err)
{
    for (int i = 0; i < MAX_LINES_BEFORE_GREETING; i++) {
        char *line = link_receive_line(link, err);
        if (!line)
            break;
        bool greeted = text_ends_with(line, LINK_GREETING);
        free(line);
        if (greeted)
            return true;
    }
    return fail(err, "cannot run a command on %s", link->peer);
}

bool link_open(struct link *link, const struct target *target, const char *line, struct error *err)
{
    link_init(link, target->url, -1, -1);
    int there[2] = {-1, -1};
    int back[2] = {-1, -1};
    pid_t pid = -1;
    if (pipe2(there, O_CLOEXEC) == 0 && pipe2(back, O_CLOEXEC) == 0)
        pid = target_start(target, line, there[0], back[1], false, err);
    else
        error_set(err, "cannot make a pipe: %s", strerror(errno));
    close(there[0]);
    close(back[1]);
    if (pid < 0) {
        close(there[1]);
        close(back[0]);
        return false;
    }
    link_init(link, target->url, back[0], there[1]);
    link->transport = pid;
    return await_greeting(link, err);
}

bool link_close(struct link *link)
{
    bool ok = wire_flush(&link->output);
    if (link->transport) {
        close(link->output.fd);
        close(link->input_fd);
        int status = -1;
        TEMP_FAILURE_RETRY(waitpid(link->transport, &status, 0));
        ok = ok && status == 0;
    }
    wire_writer_free(&link->output);
    buffer_free(&link->received);
    wire_decoder_free(&link->decoder);
    link_init(link, link->peer, -1, -1);
    return ok;
}

static bool read_more(struct link *link, struct error *err)
{
    struct buffer *received = &link->received;
    if (link->consumed) {
        memmove(received->data, received->data + link->consumed, received->size - link->consumed);
        buffer_truncate(received, received->size - link->consumed);
        link->consumed = 0;
    }
    if (received->size > MAX_MESSAGE_BYTES)
        return fail(err, "%s sent a message of over %d bytes", link->peer, MAX_MESSAGE_BYTES);
    /* A failure to send is not the end: the peer may have said why it stopped listening. */
    wire_flush(&link->output);
    char chunk[CHUNK_BYTES];
    ssize_t got = TEMP_FAILURE_RETRY(read(link->input_fd, chunk, sizeof chunk));
    if (got <= 0)
        return fail(err, "the connection to %s was lost", link->peer);
    buffer_append(received, chunk, (size_t)got);
    return true;
}

char *link_receive_line(struct link *link, struct error *err)
{
    do {
        const char *start = buffer_text(&link->received) + link->consumed;
        const char *end = memchr(start, '\n', link->received.size - link->consumed);
        if (end) {
            link->consumed += (size_t)(end - start) + 1;
            return xmemdup(start, (size_t)(end - start));
        }
    } while (read_more(link, err));
    return NULL;
}

bool message_is(const wire_value *message, const char *type)
{
    return wire_equals(wire_get(message, "type"), type);
}

const wire_value *link_receive(struct link *link, struct error *err)
{
    const char *start;
    size_t size;
    for (;;) {
        start = buffer_text(&link->received) + link->consumed;
        if (wire_measure(start, link->received.size - link->consumed, &size) != WIRE_SHORT)
            break;
        if (!read_more(link, err))
            return NULL;
    }
    link->consumed += size;
    const wire_value *message = wire_decode(&link->decoder, start, size);
    if (!wire_get(message, "type")) {
        error_set(err, "%s sent a malformed message", link->peer);
        return NULL;
    }
    if (!message_is(message, "error"))
        return message;
    char *text = wire_string(message, "text");
    error_set(err, "%s: %s", link->peer, text ? text : "failed");
    free(text);
    return NULL;
}

const wire_value *link_expect(struct link *link, const char *type, struct error *err)
{
    const wire_value *message = link_receive(link, err);
    if (!message || message_is(message, type))
        return message;
    error_set(err, "%s sent another message where '%s' was due", link->peer, type);
    return NULL;
}

void link_say(struct link *link, const char *type)
{
    wire_begin(&link->output, type);
    wire_end(&link->output);
}

/* A file is a series of `data` messages, of which the last is empty. */
bool link_send_file(struct link *link, int fd, const char *name, struct error *err)
{
    char chunk[CHUNK_BYTES];
    for (ssize_t got = 1; got > 0 && !link->output.failure;) {
        got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got < 0)
            return fail(err, "%s: %s", name, strerror(errno));
        pack_bytes(wire_begin(&link->output, "data"), "bytes", chunk, (size_t)got);
        wire_end(&link->output);
    }
    return true;
}

bool link_receive_file(struct link *link, int fd, const char *name, struct error *err)
{
    for (size_t size = 1; size > 0;) {
        const wire_value *message = link_expect(link, "data", err);
        if (!message)
            return false;
        const char *bytes = wire_as_bytes(wire_get(message, "bytes"), &size);
        if (!file_write_all(fd, bytes, size))
            return fail(err, "cannot write %s: %s", name, strerror(errno));
    }
    return true;
}

bool link_receive_path(struct link *link, const char *path, mode_t mode, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return fail(err, "cannot write %s: %s", path, strerror(errno));
    bool ok = link_receive_file(link, fd, path, err);
    return (close(fd) == 0 || fail(err, "cannot write %s: %s", path, strerror(errno))) && ok;
}
