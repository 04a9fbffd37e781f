/* Reads the strings and numbers that Go's linker writes. Once it runs out, every read fails. */
#pragma once

#include "common/base/elf_view.h"

#include <string.h>

struct go_cursor {
    struct elf_bytes rest; /* `data` is NULL after a failure */
};

/* The next `size` bytes, or NULL. */
static inline const char *go_cursor_take(struct go_cursor *cursor, uint64_t size)
{
    const char *taken = size <= cursor->rest.size ? cursor->rest.data : NULL;
    cursor->rest = taken ? (struct elf_bytes){taken + size, cursor->rest.size - size} : (struct elf_bytes){0};
    return taken;
}

/* Unsigned LEB128, or 0. */
static inline uint64_t go_cursor_varint(struct go_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const char *byte = go_cursor_take(cursor, 1);
        if (!byte)
            return 0;
        value |= (uint64_t)(*byte & 0x7f) << shift;
        if (!(*byte & 0x80))
            break;
    }
    return value;
}

/* Text up to a NUL, or NULL. */
static inline const char *go_cursor_text(struct go_cursor *cursor)
{
    return go_cursor_take(cursor, cursor->rest.data ? strnlen(cursor->rest.data, cursor->rest.size) + 1 : 1);
}
