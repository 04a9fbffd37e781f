/* Checked allocation. */
#include "common/base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static void (*failure_handler)(void);

void alloc_on_failure(void (*handler)(void))
{
    failure_handler = handler;
}

void alloc_failed(void)
{
    if (failure_handler)
        failure_handler();
    warn_user("out of memory");
    _exit(STATUS_FAILED);
}

static void *checked(void *memory)
{
    if (!memory)
        alloc_failed();
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *xalloc_large(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes < HUGE_PAGE_BYTES / 4 || bytes > PTRDIFF_MAX)
        return xrealloc(NULL, count, size);
    bytes = roundup(bytes, HUGE_PAGE_BYTES);
    void *memory = checked(aligned_alloc(HUGE_PAGE_BYTES, bytes));
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

char *xstrdup(const char *text)
{
    return xmemdup(text, strlen(text));
}

char *xmemdup(const void *bytes, size_t size)
{
    char *copy = checked(malloc(size + 1));
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *xvformat(const char *format, va_list args)
{
    char *text;
    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xformat(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvformat(format, args);
    va_end(args);
    return text;
}
