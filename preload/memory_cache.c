/* A system call costs a microsecond or two, and a call stack is scattered over dozens of places. But one
 * call can fetch many at 50 ns each, and most are those of the last sample or can be foreseen. */
#include "preload/memory_cache.h"

#include "preload/own_memory.h"
#include "preload/system.h"

#include <errno.h>

enum { LOWEST_ADDRESS = 4096, SLOTS = 2 * MEMORY_LINES };

/* The slot of a line, or the empty one that it would take. */
static uint16_t *slot_of(struct memory_cache *cache, const void *line)
{
    size_t at = ((uintptr_t)line * 0x9e3779b97f4a7c15U >> 40) % SLOTS;
    while (cache->slots[at] && cache->places[cache->slots[at] - 1].iov_base != line)
        at = (at + 1) % SLOTS;
    return &cache->slots[at];
}

/* Leaves `places` as they are. Slots are emptied in the reverse of the order in which they were taken, so
 * that each can still be found. */
static void forget(struct memory_cache *cache)
{
    while (cache->count)
        *slot_of(cache, cache->places[--cache->count].iov_base) = 0;
    cache->fetched = 0;
}

/* Returns the line's index. */
static size_t add_line(struct memory_cache *cache, void *line)
{
    if (cache->count == MEMORY_LINES)
        forget(cache);
    uint16_t *slot = slot_of(cache, line);
    if (!*slot) {
        cache->places[cache->count] = (struct iovec){line, MEMORY_LINE_BYTES};
        cache->learned[cache->count] = false;
        *slot = (uint16_t)++cache->count;
    }
    return *slot - 1U;
}

/* The lines are written, not read, because the kernel pins each remote place and merely copies from the
 * local ones. It stops at the first that it cannot copy. */
static void fetch(struct memory_cache *cache)
{
    while (cache->fetched < cache->count) {
        size_t first = cache->fetched, wanted = cache->count - first;
        struct iovec room = {cache->lines[first], wanted * MEMORY_LINE_BYTES};
        long copied =
            SYSTEM_CALL(SYS_process_vm_writev, cache->tid, &cache->places[first], wanted, &room, 1, 0);
        if (copied < 0 && copied != -EFAULT)
            copied = (long)own_memory_copy(room.iov_base, cache->places[first].iov_base, MEMORY_LINE_BYTES);
        if (copied < MEMORY_LINE_BYTES)
            cache->readable[cache->fetched++] = false;
        for (; copied >= MEMORY_LINE_BYTES; copied -= MEMORY_LINE_BYTES)
            cache->readable[cache->fetched++] = true;
    }
}

static void expect(struct memory *memory, uint64_t address, size_t size)
{
    uint64_t line = address - address % MEMORY_LINE_BYTES;
    for (; line >= LOWEST_ADDRESS && line < address + size; line += MEMORY_LINE_BYTES)
        add_line((struct memory_cache *)memory, (void *)line);
}

static bool read_lines(struct memory *memory, uint64_t address, void *to, size_t size)
{
    struct memory_cache *cache = (struct memory_cache *)memory;
    for (size_t done = 0, part; done < size; done += part, address += part) {
        size_t offset = address % MEMORY_LINE_BYTES;
        if (address < LOWEST_ADDRESS)
            return false;
        size_t line = add_line(cache, (void *)(address - offset));
        if (line >= cache->fetched)
            fetch(cache);
        if (!cache->readable[line])
            return false;
        cache->learned[line] |= cache->learning;
        part = size - done < MEMORY_LINE_BYTES - offset ? size - done : MEMORY_LINE_BYTES - offset;
        memcpy((char *)to + done, cache->lines[line] + offset, part);
    }
    return true;
}

struct memory *memory_cache_refresh(struct memory_cache *cache, int tid)
{
    size_t count = cache->count;
    forget(cache);
    for (size_t i = 0; i < count; i++)
        if (cache->learned[i])
            add_line(cache, cache->places[i].iov_base);
    cache->memory = (struct memory){read_lines, expect};
    cache->tid = tid;
    cache->learning = true;
    return &cache->memory;
}
