/* Decodes one msgpack value from bytes that are not trusted. */
#pragma once

#include "common/wire/value.h"

enum { WIRE_MAX_VALUES = 1 << 22 };

enum wire_extent { WIRE_WHOLE, WIRE_SHORT, WIRE_MALFORMED };

/* Finds where the first value of `bytes` ends, without allocating. `*length` is how far it looked. */
enum wire_extent wire_measure(const char *bytes, size_t size, size_t *length);

/* Owns the memory of the last value decoded. A zeroed one is ready. */
struct wire_decoder {
    msgpack_zone *zone;
    wire_value value;
};

/* Returns NULL unless `bytes` is exactly one value. The result borrows `bytes`, until the next call. */
const wire_value *wire_decode(struct wire_decoder *decoder, const char *bytes, size_t size);
/* The same for bytes that wire_measure has found to be one whole value. */
const wire_value *wire_decode_measured(struct wire_decoder *decoder, const char *bytes, size_t size);
void wire_decoder_free(struct wire_decoder *decoder);
