/* Interns stacks as (parent, frame) pairs, so that a sample is one number however deep it was.
 *
 * The recorder wakes with cold caches, so what costs is each lookup, and most of all one that waits for
 * another. A stack is therefore known by a hash of all its frames, which needs no lookup to compute: a known
 * one takes a single lookup, and those of a new one are fetched together. Two of ten million stacks collide
 * in about one run of 400,000. */
#include "launcher/sampler/stack_table.h"

enum { FIRST_CAPACITY = 1 << 10, FETCHED_AHEAD = 8 };

struct __attribute__((packed, aligned(4))) numbering_entry {
    uint64_t hash;
    uint32_t number; /* 0 in a free entry */
};

static struct numbering_entry *home_of(const struct numbering *numbering, uint64_t hash)
{
    return &numbering->entries[hash & (numbering->capacity - 1)];
}

/* The entry that has `hash`, or the free one where it belongs. */
static struct numbering_entry *probe(const struct numbering *numbering, uint64_t hash)
{
    struct numbering_entry *entry = home_of(numbering, hash);
    while (entry->number && entry->hash != hash)
        entry = entry + 1 < numbering->entries + numbering->capacity ? entry + 1 : numbering->entries;
    return entry;
}

static void make_room(struct numbering *numbering, size_t more)
{
    struct numbering old = *numbering;
    if ((old.count + more) * 4 < old.capacity * 3)
        return;
    numbering->capacity = old.capacity ? old.capacity : FIRST_CAPACITY;
    while ((old.count + more) * 4 >= numbering->capacity * 3)
        numbering->capacity *= 2;
    numbering->entries = xcalloc(numbering->capacity, sizeof *numbering->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].number)
            *probe(numbering, old.entries[i].hash) = old.entries[i];
    free(old.entries);
}

void stack_table_init(struct stack_table *table)
{
    *table = (struct stack_table){.block = {.first_frame = 1, .first_stack = 1}};
}

void stack_table_free(struct stack_table *table)
{
    sample_block_free(&table->block);
    free(table->stacks.entries);
    free(table->frames.entries);
    VEC_FREE(&table->hashes);
    VEC_FREE(&table->kernel_addresses);
    VEC_FREE(&table->vdso_addresses);
    VEC_FREE(&table->jit_frames);
}

/* SplitMix64's output function. */
static uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

static uint64_t frame_hash(const struct stored_frame *frame)
{
    return scramble(frame->address + scramble((uint64_t)(frame->kind + 1) << 32 | frame->owner));
}

static uint32_t frame_number(struct stack_table *table, const struct stored_frame *frame)
{
    struct numbering_entry *entry = probe(&table->frames, frame_hash(frame));
    if (entry->number)
        return entry->number;
    *entry = (struct numbering_entry){frame_hash(frame), (uint32_t)++table->frames.count};
    VEC_PUSH(&table->block.frames, *frame);
    if (frame->kind == FRAME_KERNEL)
        VEC_PUSH(&table->kernel_addresses, frame->address);
    if (frame->kind == FRAME_JIT)
        VEC_PUSH(&table->jit_frames, *frame);
    if (frame->kind == FRAME_VDSO)
        VEC_PUSH(&table->vdso_addresses, frame->address);
    return entry->number;
}

uint32_t stack_table_number(struct stack_table *table, const struct stored_frame *frames, size_t count)
{
    make_room(&table->stacks, count);
    make_room(&table->frames, count);
    uint64_t *hashes = table->hashes.items =
        vec_reserve(table->hashes.items, &table->hashes.capacity, count + 1, sizeof *hashes);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash = scramble(hash + frame_hash(&frames[i]));

    /* Outward from the innermost frame, to the deepest level that is known. */
    uint32_t stack = 0;
    size_t known = count;
    for (size_t fetched = count; known > 0; known--) {
        while (fetched > 0 && known - fetched < FETCHED_AHEAD)
            __builtin_prefetch(home_of(&table->stacks, hashes[--fetched]));
        __builtin_prefetch(home_of(&table->frames, frame_hash(&frames[known - 1])));
        if ((stack = probe(&table->stacks, hashes[known - 1])->number))
            break;
    }
    for (size_t i = known; i < count; i++) {
        VEC_PUSH(&table->block.stacks, {stack, frame_number(table, &frames[i])});
        stack = (uint32_t)++table->stacks.count;
        *probe(&table->stacks, hashes[i]) = (struct numbering_entry){hashes[i], stack};
    }
    return stack;
}
