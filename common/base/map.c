/* Open addressing with linear probing. */
#include "common/base/map.h"

#include <string.h>
#include <sys/param.h>

static uint64_t mix(uint64_t x)
{
    x = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15U;
    return x ^ (x >> 29);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t hash = mix(size + 1);
    uint64_t word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash ^ word);
    }
    word = 0;
    if (size)
        memcpy(&word, at, size);
    return mix(mix(hash ^ word));
}

/* The entry that holds `key`, or the free one where it belongs. */
static struct int_map_entry *probe(const struct int_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = mix(key) & mask;
    while (map->entries[at].used && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

static void grow(struct int_map *map)
{
    struct int_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint64_t *int_map_find(const struct int_map *map, uint64_t key)
{
    struct int_map_entry *entry = map->count ? probe(map, key) : NULL;
    return entry && entry->used ? &entry->value : NULL;
}

uint64_t *int_map_slot(struct int_map *map, uint64_t key)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    struct int_map_entry *entry = probe(map, key);
    if (!entry->used) {
        *entry = (struct int_map_entry){.key = key, .used = true};
        map->count++;
    }
    return &entry->value;
}

void int_map_remove(struct int_map *map, uint64_t key)
{
    if (!int_map_find(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t at = (size_t)(probe(map, key) - map->entries);
    map->entries[at].used = false;
    map->count--;
    /* The entries that follow may have been pushed past the gap, so each is placed again. */
    for (at = (at + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
        struct int_map_entry moved = map->entries[at];
        map->entries[at].used = false;
        *probe(map, moved.key) = moved;
    }
}

void int_map_free(struct int_map *map)
{
    free(map->entries);
    *map = (struct int_map){0};
}

enum { FIRST_BLOCK_BYTES = 256, BLOCK_LIMIT_BYTES = 128 << 10 };

struct pool_slot {
    uint32_t hash;
    uint32_t number; /* the id and 1, so that a free slot is zero */
};

/* The slot that holds the string, or the free one where it belongs. */
static struct pool_slot *find_slot(const struct string_pool *pool, uint32_t hash, const void *bytes,
                                   size_t size)
{
    for (size_t at = hash;; at++) {
        struct pool_slot *slot = &pool->slots[at & (pool->slot_count - 1)];
        if (!slot->number)
            return slot;
        const struct pooled_string *held = &pool->strings.items[slot->number - 1];
        if (slot->hash == hash && held->size == size && (size == 0 || memcmp(held->text, bytes, size) == 0))
            return slot;
    }
}

static void grow_slots(struct string_pool *pool)
{
    size_t count = pool->slot_count ? 2 * pool->slot_count : 16;
    /* Zeroed by hand: a page from calloc that is read before it is written faults twice. */
    struct pool_slot *slots = xalloc_large(count, sizeof *slots);
    memset(slots, 0, count * sizeof *slots);
    for (size_t i = 0; i < pool->slot_count; i++) {
        if (!pool->slots[i].number)
            continue;
        size_t at = pool->slots[i].hash & (count - 1);
        while (slots[at].number)
            at = (at + 1) & (count - 1);
        slots[at] = pool->slots[i];
    }
    free(pool->slots);
    pool->slots = slots;
    pool->slot_count = count;
}

static char *keep_text(struct string_pool *pool, const void *bytes, size_t size)
{
    if (size >= pool->block_bytes - pool->used_bytes) {
        size_t doubled = MAX(2 * pool->block_bytes, FIRST_BLOCK_BYTES);
        size_t block_bytes = MAX(MIN(doubled, BLOCK_LIMIT_BYTES), size + 1);
        VEC_PUSH(&pool->blocks, xrealloc(NULL, block_bytes, 1));
        pool->block_bytes = block_bytes;
        pool->used_bytes = 0;
    }
    char *text = pool->blocks.items[pool->blocks.count - 1] + pool->used_bytes;
    pool->used_bytes += size + 1;
    if (size)
        memcpy(text, bytes, size);
    text[size] = '\0';
    return text;
}

uint32_t string_pool_find(const struct string_pool *pool, const void *bytes, size_t size)
{
    uint32_t number =
        pool->slot_count ? find_slot(pool, (uint32_t)hash_bytes(bytes, size), bytes, size)->number : 0;
    return number ? number - 1 : STRING_POOL_MISSING;
}

uint32_t string_pool_add(struct string_pool *pool, const void *bytes, size_t size)
{
    if (pool->strings.count * 3 >= pool->slot_count * 2)
        grow_slots(pool);
    uint32_t hash = (uint32_t)hash_bytes(bytes, size);
    struct pool_slot *slot = find_slot(pool, hash, bytes, size);
    if (!slot->number) {
        VEC_PUSH(&pool->strings, {keep_text(pool, bytes, size), size});
        *slot = (struct pool_slot){hash, (uint32_t)pool->strings.count};
    }
    return slot->number - 1;
}

const char *string_pool_intern(struct string_pool *pool, const char *text)
{
    return string_pool_text(pool, string_pool_add(pool, text, strlen(text)));
}

const char *string_pool_take(struct string_pool *pool, char *text)
{
    const char *kept = string_pool_intern(pool, text);
    free(text);
    return kept;
}

void string_pool_free(struct string_pool *pool)
{
    VEC_FREE(&pool->strings);
    string_list_free(&pool->blocks);
    free(pool->slots);
    *pool = (struct string_pool){0};
}
