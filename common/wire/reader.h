/* Walks the records in a run of bytes, checking each, and finds the next one after damage. */
#pragma once

#include "common/wire/decode.h"

struct wire_record {
    char type[32];
    const wire_value *body; /* the whole map; it holds until the reader moves on */
    const char *bytes;      /* as stored */
    size_t offset, size;
};

struct wire_reader {
    const char *data;
    size_t size, offset;
    uint64_t wasted_bytes; /* looked at in vain, which bounds the work that damage can cause */
    struct wire_decoder decoder;
};

enum wire_step {
    WIRE_RECORD,
    WIRE_END,
    WIRE_FOREIGN, /* a whole msgpack value that is no record */
    WIRE_CUT,     /* the bytes end within a record */
    WIRE_DAMAGED,
};

/* The reader borrows `data`. */
void wire_reader_init(struct wire_reader *reader, const char *data, size_t size);
void wire_reader_free(struct wire_reader *reader);

/* Steps over one record, or over bytes that are none; either way `offset` and `size` say which. */
enum wire_step wire_next(struct wire_reader *reader, struct wire_record *record);

/* The offset of the first thing from `offset` on that starts like a record, or else `end`. */
size_t wire_find_record(const char *data, size_t offset, size_t end);
