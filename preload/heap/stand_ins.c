/* Stands in for the functions of functions.def. Nearly always, one costs a comparison and a jump. The rest is
 * in a function of its own, so that this needs no frame. */
#include "preload/heap/allocator.h"
#include "preload/heap/sampler.h"
#include "preload/shim.h"

#include <sys/mman.h>
#include <unistd.h>

#define RARE __attribute__((noinline, cold)) static
#define CALLER __builtin_return_address(0)

/* Names of their own spare these the C library's declarations, and the compiler's ideas of what they do. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define BY_HAND(symbol, result, parameters)                                                                  \
    typedef result symbol##_function parameters;                                                             \
    EXPORTED result symbol##_stand_in parameters __asm__(#symbol);

#define NEXT(symbol) ((symbol##_function *)allocator.next[HEAP_##symbol])
#define FIND(symbol) ((symbol##_function *)allocator_function(HEAP_##symbol))
#define IS_WRAPPER(symbol) (HEAP_##symbol >= FIRST_WRAPPER && !allocator.counted[HEAP_##symbol])

/* A thread passes over nothing until a first allocation has had the functions looked up. */
#define ALLOCATES(symbol, parameters, arguments, bytes)                                                      \
    BY_HAND(symbol, void *, parameters)                                                                      \
    RARE void *symbol##_rarely parameters                                                                    \
    {                                                                                                        \
        symbol##_function *next = FIND(symbol);                                                              \
        if (!allocator.counted[HEAP_##symbol])                                                               \
            return next arguments;                                                                           \
        uint64_t weight = sampler_weigh(bytes);                                                              \
        void *block = next arguments;                                                                        \
        sampler_allocated(allocator_is_caller(CALLER) ? NULL : block, bytes, weight);                        \
        return block;                                                                                        \
    }                                                                                                        \
    void *symbol##_stand_in parameters                                                                       \
    {                                                                                                        \
        if (IS_WRAPPER(symbol) ? NEXT(symbol) != NULL : sampler_passes_over(bytes))                          \
            return NEXT(symbol) arguments;                                                                   \
        return symbol##_rarely arguments;                                                                    \
    }

#define FREES(symbol, parameters, arguments)                                                                 \
    BY_HAND(symbol, void, parameters)                                                                        \
    RARE void symbol##_rarely parameters                                                                     \
    {                                                                                                        \
        sampler_freeing(block);                                                                              \
        FIND(symbol) arguments;                                                                              \
    }                                                                                                        \
    void symbol##_stand_in parameters                                                                        \
    {                                                                                                        \
        if (NEXT(symbol) && (IS_WRAPPER(symbol) || !sampler_may_follow(block)))                              \
            NEXT(symbol) arguments;                                                                          \
        else                                                                                                 \
            symbol##_rarely arguments;                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#include "preload/heap/functions.def"

/* The old block is let go first, since another thread may be given its place at once. The new one counts in
 * full, as it does for heaptrack. */
static void *reallocate(void *block, size_t count, size_t size, bool as_array, const void *caller)
{
    size_t bytes = count * size;
    uint64_t freed = sampler_freeing(block), weight = sampler_weigh(bytes);
    void *moved = as_array ? FIND(reallocarray)(block, count, size) : FIND(realloc)(block, size);
    if (!moved && count && size)
        sampler_kept(block, freed);
    else
        sampler_allocated(allocator_is_caller(caller) ? NULL : moved, bytes, weight);
    return moved;
}

RARE void *realloc_rarely(void *block, size_t size)
{
    realloc_function *next = FIND(realloc);
    return allocator.counted[HEAP_realloc] ? reallocate(block, 1, size, false, CALLER) : next(block, size);
}

void *realloc_stand_in(void *block, size_t size)
{
    if (!sampler_may_follow(block) && sampler_passes_over(size))
        return NEXT(realloc)(block, size);
    return realloc_rarely(block, size);
}

void *reallocarray_stand_in(void *block, size_t count, size_t size)
{
    reallocarray_function *next = FIND(reallocarray);
    return IS_WRAPPER(reallocarray) ? next(block, count, size) : reallocate(block, count, size, true, CALLER);
}

int posix_memalign_stand_in(void **block, size_t alignment, size_t size)
{
    posix_memalign_function *next = NEXT(posix_memalign) ?: FIND(posix_memalign);
    if (!allocator.counted[HEAP_posix_memalign] || sampler_passes_over(size))
        return next(block, alignment, size);
    uint64_t weight = sampler_weigh(size);
    int failure = next(block, alignment, size);
    sampler_allocated(failure || allocator_is_caller(CALLER) ? NULL : *block, size, weight);
    return failure;
}

static char *count_copy(char *copy)
{
    size_t size = copy ? strlen(copy) + 1 : 0;
    sampler_allocated(copy, size, sampler_weigh(size));
    return copy;
}

char *strdup_stand_in(const char *text)
{
    strdup_function *next = NEXT(strdup) ?: FIND(strdup);
    return IS_WRAPPER(strdup) ? next(text) : count_copy(next(text));
}

char *strndup_stand_in(const char *text, size_t most)
{
    strndup_function *next = NEXT(strndup) ?: FIND(strndup);
    return IS_WRAPPER(strndup) ? next(text, most) : count_copy(next(text, most));
}

static size_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (size + page - 1) & -page;
}

/* Address space that cannot be written is only reserved. */
void *mmap_stand_in(void *address, size_t size, int protection, int flags, int fd, long offset)
{
    mmap_function *next = FIND(mmap);
    bool is_memory = (flags & MAP_ANONYMOUS) && (protection & PROT_WRITE);
    if (!allocator.counted[HEAP_mmap] || allocator_is_caller(CALLER) || !(is_memory || (flags & MAP_FIXED)))
        return next(address, size, protection, flags, fd, offset);
    void *mapping = next(address, size, protection, flags, fd, offset);
    if (mapping != MAP_FAILED && is_memory)
        sampler_mapped(mapping, whole_pages(size), NULL, 0);
    else if (mapping != MAP_FAILED)
        sampler_unmapping(mapping, whole_pages(size));
    return mapping;
}

EXPORTED mmap_function mmap64_stand_in __asm__("mmap64") __attribute__((alias("mmap")));

void *mremap_stand_in(void *address, size_t size, size_t new_size, int flags, ...)
{
    __builtin_va_list rest;
    __builtin_va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? __builtin_va_arg(rest, void *) : NULL;
    __builtin_va_end(rest);
    void *mapping = FIND(mremap)(address, size, new_size, flags, wanted);
    if (mapping != MAP_FAILED && size && allocator.counted[HEAP_mremap] && !allocator_is_caller(CALLER))
        sampler_mapped(mapping, whole_pages(new_size), address, whole_pages(size));
    return mapping;
}

int munmap_stand_in(void *address, size_t size)
{
    munmap_function *next = FIND(munmap);
    if (allocator.counted[HEAP_munmap] && !allocator_is_caller(CALLER) &&
        whole_pages((uintptr_t)address) == (uintptr_t)address)
        sampler_unmapping(address, whole_pages(size));
    return next(address, size);
}
