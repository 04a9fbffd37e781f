/* msgpack-c allocates whatever length a container claims, so each value is first walked to see that
 * its members exist and that it is neither too deep nor too numerous. */
#include "common/wire/decode.h"

#include <msgpack.h>

enum { FIRST_LONG_TAG = 0xc0, LAST_LONG_TAG = 0xdf, NEVER_USED_TAG = 0xc1, ZONE_CHUNK_BYTES = 8192 };

/* After the tag come `length_bytes` that hold N, then `fixed` bytes, then N bytes or N * `members` values. */
struct shape {
    unsigned char length_bytes, fixed, members;
};

static const struct shape long_shapes[LAST_LONG_TAG - FIRST_LONG_TAG + 1] = {
    {0},       {0},       {0},       {0},                /* nil, unused, false, true */
    {1},       {2},       {4},                           /* bin */
    {1, 1},    {2, 1},    {4, 1},                        /* ext */
    {0, 4},    {0, 8},                                   /* float */
    {0, 1},    {0, 2},    {0, 4},    {0, 8},             /* uint */
    {0, 1},    {0, 2},    {0, 4},    {0, 8},             /* int */
    {0, 2},    {0, 3},    {0, 5},    {0, 9},    {0, 17}, /* fixext */
    {1},       {2},       {4},                           /* str */
    {2, 0, 1}, {4, 0, 1}, {2, 0, 2}, {4, 0, 2},          /* array, map */
};

enum wire_extent wire_measure(const char *bytes, size_t size, size_t *length)
{
    uint64_t remaining[WIRE_MAX_DEPTH + 1] = {1};
    uint64_t values = 0;
    size_t at = 0;
    for (int depth = 0; depth >= 0; *length = at) {
        if (remaining[depth] == 0) {
            depth--;
            continue;
        }
        remaining[depth]--;
        *length = at;
        if (at == size)
            return WIRE_SHORT;
        unsigned tag = (unsigned char)bytes[at++];
        struct shape shape = {0};
        uint64_t n = 0;
        if (tag >= FIRST_LONG_TAG && tag <= LAST_LONG_TAG) {
            shape = long_shapes[tag - FIRST_LONG_TAG];
        } else if (tag >= 0x80 && tag < FIRST_LONG_TAG) {
            shape.members = tag < 0x90 ? 2 : tag < 0xa0 ? 1 : 0;
            n = tag & (shape.members ? 15 : 31);
        }
        if (size - at < (size_t)shape.length_bytes + shape.fixed)
            return WIRE_SHORT;
        for (unsigned i = 0; i < shape.length_bytes; i++)
            n = n << 8 | (unsigned char)bytes[at++];
        at += shape.fixed;
        values += n * shape.members;
        if (tag == NEVER_USED_TAG || values > WIRE_MAX_VALUES || at + n > WIRE_MAX_RECORD_BYTES ||
            (shape.members && depth == WIRE_MAX_DEPTH))
            return WIRE_MALFORMED;
        if (shape.members)
            remaining[++depth] = n * shape.members;
        else if (n > size - at)
            return WIRE_SHORT;
        else
            at += n;
    }
    return WIRE_WHOLE;
}

const wire_value *wire_decode(struct wire_decoder *decoder, const char *bytes, size_t size)
{
    size_t length;
    bool whole = wire_measure(bytes, size, &length) == WIRE_WHOLE && length == size;
    return whole ? wire_decode_measured(decoder, bytes, size) : NULL;
}

const wire_value *wire_decode_measured(struct wire_decoder *decoder, const char *bytes, size_t size)
{
    if (decoder->zone)
        msgpack_zone_clear(decoder->zone);
    else if (!(decoder->zone = msgpack_zone_new(ZONE_CHUNK_BYTES)))
        alloc_failed();
    msgpack_unpack_return result = msgpack_unpack(bytes, size, NULL, decoder->zone, &decoder->value);
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        alloc_failed();
    return result == MSGPACK_UNPACK_SUCCESS ? &decoder->value : NULL;
}

void wire_decoder_free(struct wire_decoder *decoder)
{
    if (decoder->zone)
        msgpack_zone_free(decoder->zone);
    decoder->zone = NULL;
}
