/* Reads protobuf's text format, in which bloaty's configurations are written. */
#pragma once

#include "common/base/buffer.h"

struct proto_reader {
    const char *path;
    const char *at, *end;
    unsigned line;       /* of the latest name or value, from 1 */
    struct buffer value; /* the latest scalar, with its escapes undone */
    struct error *err;
};

enum proto_kind { PROTO_STRING, PROTO_WORD, PROTO_MESSAGE };

/* A table ends with a zeroed row. */
struct proto_field {
    const char *name;
    enum proto_kind kind;
    /* Called for each value. A scalar is in `value`; a message is read with proto_read_message. */
    bool (*store)(struct proto_reader *reader, void *target);
    size_t offset; /* added to the message's target */
};

/* Reads a whole text, which `path` names in messages, as the fields of one message. */
MUST_CHECK bool proto_read(const char *text, size_t size, const char *path, const struct proto_field *fields,
                           void *target, struct error *err);

MUST_CHECK bool proto_read_message(struct proto_reader *reader, const struct proto_field *fields,
                                   void *target);

/* Sets the error, after the path and the current line, and yields false. */
#define proto_fail(reader, ...)                                                                              \
    (error_set((reader)->err, __VA_ARGS__),                                                                  \
     fail((reader)->err, "%s:%u: %s", (reader)->path, (reader)->line, (reader)->err->message))
