/* A system call costs a microsecond, and a call stack is scattered over dozens of places. But they are
 * mostly those of the last sample, and one call can fetch them all at 50 ns each. */
#include "preload/own_memory.h"

#include "preload/system.h"

#include <errno.h>

enum { PAGE_BYTES = 4096, SLOTS = 2 * MEMORY_LINES };

/* The kernel reads the set before it looks at `how`, so this tells a readable page and does nothing. */
bool own_memory_is_readable(const void *address)
{
    uintptr_t word = (uintptr_t)address & -8;
    return word && SYSTEM_CALL(SYS_rt_sigprocmask, -1, word, NULL, 8) != -EFAULT;
}

static size_t copy_pages(int tid, void *to, size_t size, const struct iovec *pages, size_t count)
{
    long copied = SYSTEM_CALL(SYS_process_vm_readv, tid, (&(struct iovec){to, size}), 1, pages, count, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied < 0 ? 0 : (size_t)copied;
    /* Older container engines deny that call. */
    size_t done = 0;
    for (size_t i = 0; i < count && own_memory_is_readable(pages[i].iov_base); done += pages[i++].iov_len)
        memcpy((char *)to + done, pages[i].iov_base, pages[i].iov_len);
    return done;
}

size_t own_memory_copy(void *to, const void *from, size_t size)
{
    struct iovec pages[OWN_MEMORY_MOST_BYTES / PAGE_BYTES + 1];
    size_t count = 0;
    for (size_t at = 0; at < size; at += pages[count++].iov_len) {
        size_t rest_of_page = PAGE_BYTES - ((uintptr_t)from + at) % PAGE_BYTES;
        pages[count] = (struct iovec){(char *)from + at, size - at < rest_of_page ? size - at : rest_of_page};
    }
    return copy_pages((int)SYSTEM_CALL(SYS_gettid), to, size, pages, count);
}

/* The slot of a line, or the empty one that it would take. */
static uint16_t *slot_of(struct memory_cache *cache, const void *line)
{
    size_t at = ((uintptr_t)line * 0x9e3779b97f4a7c15U >> 40) % SLOTS;
    while (cache->slots[at] && cache->places[cache->slots[at] - 1].iov_base != line)
        at = (at + 1) % SLOTS;
    return &cache->slots[at];
}

static void keep_first(struct memory_cache *cache, size_t count)
{
    memset(cache->slots, 0, sizeof cache->slots);
    cache->count = count;
    for (size_t i = 0; i < count; i++) {
        *slot_of(cache, cache->places[i].iov_base) = (uint16_t)(i + 1);
        cache->used[i] = false;
    }
}

static const char *line_at(struct memory_cache *cache, void *address)
{
    uint16_t *slot = slot_of(cache, address);
    if (!*slot) {
        if (cache->count == MEMORY_LINES) {
            keep_first(cache, 0);
            slot = slot_of(cache, address);
        }
        struct iovec *place = &cache->places[cache->count];
        *place = (struct iovec){address, MEMORY_LINE_BYTES};
        if (copy_pages(cache->tid, cache->lines[cache->count], MEMORY_LINE_BYTES, place, 1) !=
            MEMORY_LINE_BYTES)
            return NULL;
        *slot = (uint16_t)++cache->count;
    }
    cache->used[*slot - 1] = true;
    return cache->lines[*slot - 1];
}

static bool read_cached(struct memory *memory, uint64_t address, void *to, size_t size)
{
    for (size_t done = 0, part; done < size; done += part, address += part) {
        size_t offset = address % MEMORY_LINE_BYTES;
        const char *line =
            address < PAGE_BYTES ? NULL : line_at((struct memory_cache *)memory, (void *)(address - offset));
        if (!line)
            return false;
        part = size - done < MEMORY_LINE_BYTES - offset ? size - done : MEMORY_LINE_BYTES - offset;
        memcpy((char *)to + done, line + offset, part);
    }
    return true;
}

struct memory *memory_cache_refresh(struct memory_cache *cache, int tid)
{
    size_t wanted = 0;
    for (size_t i = 0; i < cache->count; i++)
        if (cache->used[i])
            cache->places[wanted++] = cache->places[i];
    /* Written, not read, because the kernel pins each remote place and merely copies from the local ones.
     * It stops at the first that is gone, and the rest are fetched as they are needed. */
    struct iovec lines = {cache->lines, wanted * MEMORY_LINE_BYTES};
    long copied = wanted ? SYSTEM_CALL(SYS_process_vm_writev, tid, cache->places, wanted, &lines, 1, 0) : 0;
    keep_first(cache, copied < 0 ? 0 : (size_t)copied / MEMORY_LINE_BYTES);
    cache->tid = tid;
    cache->memory.read = read_cached;
    return &cache->memory;
}
