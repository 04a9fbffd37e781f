/* A growable run of bytes, always followed by a NUL. A zeroed buffer is empty. */
#pragma once

#include "common/base/alloc.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char c);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* Shortens the buffer to `size` bytes and keeps its memory. */
void buffer_truncate(struct buffer *buffer, size_t size);

/* The contents, valid until the next change. */
NEVER_NULL const char *buffer_text(const struct buffer *buffer);

/* Hands the contents to the caller, who frees them, and empties the buffer. */
NEVER_NULL char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
