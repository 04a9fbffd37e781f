/* Reads this process's memory through the kernel, so that no address can make it fault, whatever other
 * threads unmap meanwhile. A signal handler may call any of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { OWN_MEMORY_MOST_BYTES = 64 << 10 };

bool own_memory_is_readable(const void *address);

/* Copies as many as can be read of at most OWN_MEMORY_MOST_BYTES. */
size_t own_memory_copy(void *to, const void *from, size_t size);
