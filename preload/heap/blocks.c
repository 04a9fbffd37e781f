/* A block lies anywhere in a short window of slots, so removing one leaves nothing to tidy. */
#include "preload/heap/blocks.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { USUAL_SLOTS = 1 << 16, MOST_SLOTS = 1 << 22, WINDOW = 16, LARGEST_PAGE_BYTES = 64 << 10 };

struct window {
    _Atomic uintptr_t blocks[WINDOW];
    uint64_t values[WINDOW];
};

_Alignas(64) _Atomic uint8_t block_filter[1 << BLOCK_FILTER_BITS];

static _Alignas(64) struct window usual_windows[USUAL_SLOTS / WINDOW];
static struct window *windows = usual_windows;
static size_t window_count = USUAL_SLOTS / WINDOW;
static _Atomic size_t count;

void blocks_expect_many(void)
{
    struct window *many = system_map(MOST_SLOTS / WINDOW * sizeof *many);
    if (!many)
        return;
    windows = many;
    window_count = MOST_SLOTS / WINDOW;
}

static struct window *window_of(const void *block)
{
    return &windows[((uintptr_t)block * 0x9e3779b97f4a7c15U >> 40) & (window_count - 1)];
}

bool blocks_add(const void *block, uint64_t value)
{
    struct window *window = window_of(block);
    _Atomic uint8_t *filter = block_filter_of(block);
    for (size_t i = 0; i < WINDOW && *filter < UINT8_MAX / 2; i++) {
        if (window->blocks[i] ||
            !atomic_compare_exchange_strong(&window->blocks[i], &(uintptr_t){0}, (uintptr_t)block))
            continue;
        window->values[i] = value;
        ++*filter;
        count++;
        return true;
    }
    return false;
}

uint64_t blocks_remove(const void *block)
{
    struct window *window = window_of(block);
    for (size_t i = 0; i < WINDOW && block; i++) {
        if (window->blocks[i] != (uintptr_t)block)
            continue;
        uint64_t value = window->values[i];
        atomic_store_explicit(&window->blocks[i], 0, memory_order_release);
        --*block_filter_of(block);
        count--;
        return value;
    }
    return 0;
}

bool blocks_are_many(void)
{
    return count > USUAL_SLOTS / 8;
}

/* Writing to a page would make the child of a fork copy it. */
static void wipe(void *memory, size_t size)
{
    size_t head = -(uintptr_t)memory % LARGEST_PAGE_BYTES;
    size_t middle = (size - head) / LARGEST_PAGE_BYTES * LARGEST_PAGE_BYTES;
    if (SYSTEM_CALL(SYS_madvise, (char *)memory + head, middle, MADV_DONTNEED) != 0)
        middle = 0;
    for (uint64_t *word = memory; word < (uint64_t *)((char *)memory + size); word++) {
        if (word == (uint64_t *)((char *)memory + head) && middle)
            word += middle / sizeof *word - 1;
        else if (*word)
            *word = 0;
    }
}

void blocks_clear(void)
{
    wipe((void *)block_filter, sizeof block_filter);
    wipe(windows, window_count * sizeof *windows);
    count = 0;
}
