/* A bounded reader of numbers, LEB128s and strings. A read past the end yields 0, empties the cursor
 * and sets `failed`, so that a caller checks once, after a whole structure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool big_endian, failed;
};

/* `bytes` may be NULL if `size` is 0. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){bytes, size ? (const uint8_t *)bytes + size : bytes};
}

static inline size_t cursor_left(const struct cursor *c)
{
    return (size_t)(c->end - c->at);
}

static inline void cursor_fail(struct cursor *c)
{
    c->at = c->end;
    c->failed = true;
}

static inline void cursor_skip(struct cursor *c, uint64_t size)
{
    if (size > cursor_left(c))
        cursor_fail(c);
    else if (size)
        c->at += size;
}

/* A copy that starts `offset` bytes further on. */
static inline struct cursor cursor_from(struct cursor c, uint64_t offset)
{
    cursor_skip(&c, offset);
    return c;
}

/* Splits off the next `size` bytes. */
static inline struct cursor cursor_take(struct cursor *c, uint64_t size)
{
    const uint8_t *start = c->at;
    cursor_skip(c, size);
    return (struct cursor){c->failed ? c->at : start, c->at, c->big_endian, c->failed};
}

/* An unsigned number of at most 8 bytes. */
static inline uint64_t cursor_number(struct cursor *c, unsigned size)
{
    uint64_t value = 0;
    if (size > cursor_left(c)) {
        cursor_fail(c);
        return 0;
    }
    bool is_native = !c->big_endian && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    if (is_native && size == sizeof(uint32_t))
        memcpy(&value, c->at, sizeof(uint32_t));
    else if (is_native && size == sizeof(uint64_t))
        memcpy(&value, c->at, sizeof(uint64_t));
    else
        for (unsigned i = 0; i < size; i++)
            value = value << 8 | c->at[c->big_endian ? i : size - 1 - i];
    c->at += size;
    return value;
}

/* `value` of `bits` bits, from 1 to 64, with its sign extended. */
static inline uint64_t sign_extended(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << ((bits - 1) % 64);
    return (value ^ sign) - sign;
}

static inline uint64_t cursor_leb(struct cursor *c, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = 0; c->at < c->end && bits < 70; bits += 7) {
        uint8_t byte = *c->at++;
        value |= (uint64_t)(byte & 0x7f) << bits;
        if (byte < 0x80)
            return is_signed && bits + 7 < 64 ? sign_extended(value, bits + 7) : value;
    }
    cursor_fail(c);
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *c)
{
    return c->at < c->end && *c->at < 0x80 ? *c->at++ : cursor_leb(c, false);
}

enum { LEB_MAX_BYTES = 10 };

/* The reverse of cursor_uleb. Returns how many bytes it wrote. */
static inline size_t uleb_write(char out[static LEB_MAX_BYTES], uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (char)(value | 0x80);
    out[size++] = (char)value;
    return size;
}

static inline const char *cursor_string(struct cursor *c)
{
    const uint8_t *start = c->at;
    const uint8_t *nul = c->at < c->end ? memchr(start, 0, cursor_left(c)) : NULL;
    if (!nul) {
        cursor_fail(c);
        return "";
    }
    c->at = nul + 1;
    return (const char *)start;
}

/* Splits off a unit that opens with its length, which also says whether offsets take 4 or 8 bytes. */
static inline struct cursor cursor_unit(struct cursor *c, uint8_t *offset_bytes)
{
    uint64_t length = cursor_number(c, 4);
    *offset_bytes = length == UINT32_MAX ? 8 : 4;
    return cursor_take(c, length == UINT32_MAX ? cursor_number(c, 8) : length);
}
