/* Allocation that never returns NULL. Running out of memory calls the program's handler instead. */
#pragma once

#include "common/base/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

/* `handler` must not return. The default prints "out of memory" and exits with STATUS_FAILED. */
void alloc_on_failure(void (*handler)(void));

/* Calls the handler, for a library that reported it was out of memory. */
_Noreturn void alloc_failed(void);

/* libiberty has functions of the same names and other arguments, which the linker must not pick. */
NEVER_NULL void *xcalloc(size_t count, size_t size) __asm__("assay_xcalloc");
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size) __asm__("assay_xrealloc");
NEVER_NULL char *xstrdup(const char *text) __asm__("assay_xstrdup");
/* Copies exactly `size` bytes and adds a NUL. */
NEVER_NULL char *xmemdup(const void *bytes, size_t size) __asm__("assay_xmemdup");
NEVER_NULL PRINTF_LIKE(1) char *xformat(const char *format, ...);
NEVER_NULL char *xvformat(const char *format, va_list args);

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Uninitialised memory that the caller is about to fill, and frees as any other. A large block is put
 * in huge pages, each of which costs one page fault where small ones would cost 512. */
NEVER_NULL void *xalloc_large(size_t count, size_t size);
