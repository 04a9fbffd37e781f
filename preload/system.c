/* The little of a C library that the shim needs. None of it is exported. */
#include "preload/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>

static _Atomic bool future_is_locked;

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    size_t at = 0;
    for (; size - at >= sizeof(uint64_t); at += sizeof(uint64_t))
        __builtin_memcpy((char *)to + at, (const char *)from + at, sizeof(uint64_t));
    for (; at < size; at++)
        ((char *)to)[at] = ((const char *)from)[at];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((char *)to)[at] = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    for (const unsigned char *x = a, *y = b; size; x++, y++, size--)
        if (*x != *y)
            return *x - *y;
    return 0;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strcmp(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

/* The program's own libraries may have replaced clock_gettime with a false clock (libfaketime), or one
 * that is not ready yet. The launcher's times are the kernel's, so records take theirs from it too. */
uint64_t system_now_ns(void)
{
    struct timespec now = {0};
    SYSTEM_CALL(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void system_avoid_future_locks(void)
{
    future_is_locked = true;
}

void *system_map(size_t size)
{
    /* A mapping that is unlocked while it is small stays so as it grows. */
    size_t first_size = future_is_locked ? 1 : size;
    long address =
        SYSTEM_CALL(SYS_mmap, 0, first_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address >= 0 && first_size != size) {
        long small = address;
        SYSTEM_CALL(SYS_munlock, small, first_size);
        address = SYSTEM_CALL(SYS_mremap, small, first_size, size, MREMAP_MAYMOVE);
        if (address < 0)
            system_unmap((void *)small, first_size);
    }
    return address < 0 ? NULL : (void *)address;
}

void system_unmap(void *memory, size_t size)
{
    SYSTEM_CALL(SYS_munmap, memory, size);
}

size_t system_read_file(const char *path, char *text, size_t capacity)
{
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    long size = fd < 0 ? 0 : SYSTEM_CALL(SYS_read, fd, text, capacity - 1);
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
    size = size < 0 ? 0 : size;
    text[size] = '\0';
    return (size_t)size;
}

bool system_absolute_path(char *path, size_t capacity, const char *folder, size_t folder_length,
                          const char *file)
{
    char *end = path;
    if ((folder_length ? *folder : *file) != '/') {
        long size = SYSTEM_CALL(SYS_getcwd, path, capacity);
        if (size <= 0)
            return false;
        end += size;
        end[-1] = '/';
    }
    if ((size_t)(end - path) + folder_length + strlen(file) + 2 > capacity)
        return false;
    if (folder_length)
        end = append_text(append_text(end, folder, folder_length), "/", 1);
    append_text(end, file, strlen(file));
    return true;
}

const char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

char *append_text(char *at, const char *text, size_t size)
{
    memcpy(at, text, size);
    at[size] = '\0';
    return at + size;
}

char *append_decimal(char *at, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
    } while (number /= 10);
    return append_text(at, digits + first, sizeof digits - first);
}
