/* An interpreter's memory, however it is reached: from within, from another process, or from a copy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory {
    /* False unless every byte could be read. Any address may be asked for. */
    bool (*read)(struct memory *memory, uint64_t address, void *to, size_t size);
    /* If not NULL, is told of reads to come, so that it can make many at once. */
    void (*expect)(struct memory *memory, uint64_t address, size_t size);
};

static inline void memory_expect(struct memory *memory, uint64_t address, size_t size)
{
    if (memory->expect)
        memory->expect(memory, address, size);
}

/* Each gives 0 for what cannot be read. */
static inline uint64_t memory_word(struct memory *memory, uint64_t address)
{
    uint64_t word;
    return memory->read(memory, address, &word, sizeof word) ? word : 0;
}

static inline uint32_t memory_u32(struct memory *memory, uint64_t address)
{
    uint32_t number;
    return memory->read(memory, address, &number, sizeof number) ? number : 0;
}

/* The members of a structure that has been read whole. */
static inline uint64_t word_in(const char *structure, size_t offset)
{
    uint64_t word;
    __builtin_memcpy(&word, structure + offset, sizeof word);
    return word;
}

static inline int32_t int_in(const char *structure, size_t offset)
{
    int32_t number;
    __builtin_memcpy(&number, structure + offset, sizeof number);
    return number;
}
