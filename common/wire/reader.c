/* Reads framed records. */
#include "common/wire/reader.h"

#include "common/wire/frame.h"

#include <endian.h>
#include <string.h>

#define LENGTH(literal) (sizeof(literal) - 1)

void wire_reader_init(struct wire_reader *reader, const char *data, size_t size)
{
    *reader = (struct wire_reader){.data = data, .size = size};
}

void wire_reader_free(struct wire_reader *reader)
{
    wire_decoder_free(&reader->decoder);
}

/* True also if the bytes end before that is certain. */
static bool starts_like_record(const char *bytes, size_t size)
{
    size_t known = size > FRAME_FIRST_KEY_OFFSET ? size - FRAME_FIRST_KEY_OFFSET : 0;
    if (known > LENGTH(FRAME_FIRST_KEY))
        known = LENGTH(FRAME_FIRST_KEY);
    return (unsigned char)bytes[0] == FRAME_MAP_TAG &&
           (known == 0 || memcmp(bytes + FRAME_FIRST_KEY_OFFSET, FRAME_FIRST_KEY, known) == 0);
}

static bool checksum_holds(const char *bytes, size_t size)
{
    size_t trailer = LENGTH(FRAME_CRC_KEY) + FRAME_CRC_BYTES;
    if (size < trailer || memcmp(bytes + size - trailer, FRAME_CRC_KEY, LENGTH(FRAME_CRC_KEY)) != 0)
        return false;
    uint32_t stored;
    memcpy(&stored, bytes + size - FRAME_CRC_BYTES, FRAME_CRC_BYTES);
    return be32toh(stored) == frame_checksum(bytes, size);
}

size_t wire_find_record(const char *data, size_t offset, size_t end)
{
    for (size_t from = offset + FRAME_FIRST_KEY_OFFSET; from < end;) {
        const char *key = memmem(data + from, end - from, FRAME_FIRST_KEY, LENGTH(FRAME_FIRST_KEY));
        if (!key)
            break;
        from = (size_t)(key - data) + 1;
        if ((unsigned char)key[-FRAME_FIRST_KEY_OFFSET] == FRAME_MAP_TAG)
            return from - 1 - FRAME_FIRST_KEY_OFFSET;
    }
    return end;
}

static bool decode(struct wire_reader *reader, struct wire_record *record)
{
    record->body = wire_decode_measured(&reader->decoder, record->bytes, record->size);
    size_t length;
    const char *type = wire_as_bytes(wire_get(record->body, "type"), &length);
    if (type && length < sizeof record->type) {
        memcpy(record->type, type, length);
        record->type[length] = '\0';
    }
    return type != NULL;
}

enum wire_step wire_next(struct wire_reader *reader, struct wire_record *record)
{
    size_t start = reader->offset;
    if (start >= reader->size)
        return WIRE_END;
    size_t left = reader->size - start;
    *record = (struct wire_record){.bytes = reader->data + start, .offset = start};
    bool framed = starts_like_record(record->bytes, left);
    enum wire_extent extent = wire_measure(record->bytes, left, &record->size);
    size_t end = start + record->size;
    if (extent == WIRE_WHOLE && framed && checksum_holds(record->bytes, record->size) &&
        decode(reader, record)) {
        reader->offset = end;
        return WIRE_RECORD;
    }
    /* A damaged record may parse as something else; what gives it away is a checksum or a record within. */
    if (extent == WIRE_WHOLE && !framed && start > 0 && (record->bytes[0] & 0xe0) == 0x80 &&
        !memmem(record->bytes, record->size, FRAME_CRC_KEY, LENGTH(FRAME_CRC_KEY)) &&
        wire_find_record(reader->data, start + 1, end) == end) {
        reader->offset = end;
        return WIRE_FOREIGN;
    }
    reader->wasted_bytes += record->size;
    bool hopeless = reader->wasted_bytes / 64 > reader->size;
    reader->offset = hopeless ? reader->size : wire_find_record(reader->data, start + 1, reader->size);
    record->size = reader->offset - start;
    return extent == WIRE_SHORT && framed && reader->offset == reader->size ? WIRE_CUT : WIRE_DAMAGED;
}
