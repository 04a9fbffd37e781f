/* glibc only prints these figures, to standard error, after locking each arena and walking its free lists.
 * So the shim finds malloc's two variables among the library's few kilobytes of data, by their content, and
 * trusts them only if they agree with each other and with the program's break. */
#include "preload/runtimes/glibc_heap.h"

#include "preload/libc.h"
#include "preload/own_memory.h"
#include "preload/system.h"

/* In words. An arena ends: its last bin, a bitmap, `next`, `next_free`, `attached_threads` (from 2.23 on),
 * `system_mem` and `max_system_mem`. */
enum { BIN_TO_NEXT = 4, BIN_TO_SIZE = 7, ARENA_WORDS = 275, MOST_ARENAS = 4096, PAGE_BYTES = 4096 };

struct words {
    const uintptr_t *start, *end;
};

/* The last bin is never used, and an empty bin's two links point 16 bytes before themselves. */
static const uintptr_t *find_last_bin(struct words words)
{
    for (const uintptr_t *at = words.end - BIN_TO_SIZE - 2; at >= words.start; at--)
        if (at[0] == (uintptr_t)(at - 2) && at[1] == at[0])
            return at;
    return NULL;
}

/* The parameters hold `mmapped_mem`, `max_mmapped_mem`, an unused word before 2.24, and `sbrk_base`. */
static const uintptr_t *find_mapped_peak(struct words data, uintptr_t heap_start)
{
    const char *version = libc_glibc_version();
    size_t distance = strlen(version) == strlen("2.24") && strcmp(version, "2.24") < 0 ? 2 : 1;
    for (const uintptr_t *at = data.start + distance + 1; at < data.end; at++) {
        const uintptr_t *peak = at - distance;
        if (*at == heap_start && peak[-1] <= peak[0] && peak[0] % PAGE_BYTES == 0)
            return peak;
    }
    return NULL;
}

/* The arenas form a ring, and none is ever freed. */
static bool add_arenas(struct words data, const uintptr_t *bin, size_t bin_to_size, uint64_t *bytes)
{
    for (size_t count = 0; bin && count < MOST_ARENAS; count++) {
        *bytes += bin[bin_to_size + 1];
        const uintptr_t *next = (const void *)bin[BIN_TO_NEXT];
        if (next >= data.start && next < data.end)
            return true;
        bool readable = own_memory_is_readable(next) && own_memory_is_readable(next + ARENA_WORDS);
        bin = readable ? find_last_bin((struct words){next, next + ARENA_WORDS}) : NULL;
    }
    return false;
}

bool glibc_heap_peaks(const struct module *c_library, uintptr_t program_break, struct heap_peaks *peaks)
{
    struct words data = {0};
    for (size_t i = 0; i < c_library->segment_count; i++) {
        const ElfW(Phdr) *segment = &c_library->segments[i];
        uintptr_t start = c_library->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            data = (struct words){(const void *)((start + 7) & -8),
                                  (const void *)((start + segment->p_filesz) & -8)};
    }
    const uintptr_t *bin = data.start ? find_last_bin(data) : NULL;
    for (size_t bin_to_size = BIN_TO_SIZE; bin && bin_to_size >= BIN_TO_SIZE - 1; bin_to_size--) {
        uintptr_t size = bin[bin_to_size];
        const uintptr_t *mapped =
            size && size <= bin[bin_to_size + 1] ? find_mapped_peak(data, program_break - size) : NULL;
        *peaks = (struct heap_peaks){.mapped_bytes = mapped ? *mapped : 0};
        if (mapped)
            return add_arenas(data, bin, bin_to_size, &peaks->arena_bytes);
    }
    return false;
}
