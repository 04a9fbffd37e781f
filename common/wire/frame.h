/* What the writer and the reader agree on: how a record starts and how it ends. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

/* A record is a 16-bit map whose first key is "type", at this offset. */
#define FRAME_FIRST_KEY "\xa4type"
enum { FRAME_MAP_TAG = 0xde, FRAME_FIRST_KEY_OFFSET = 3 };

/* Its last member is "crc", as a 32-bit integer: these bytes and four more. */
#define FRAME_CRC_KEY                                                                                        \
    "\xa3"                                                                                                   \
    "crc\xce"
enum { FRAME_CRC_BYTES = 4 };

/* The checksum covers every byte before itself. */
static inline uint32_t frame_checksum(const char *record, size_t size)
{
    return (uint32_t)crc32(0, (const unsigned char *)record, (unsigned)(size - FRAME_CRC_BYTES));
}
