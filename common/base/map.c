/* Open addressing with linear probing. */
#include "common/base/map.h"

#include <string.h>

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

/* Looks a string up. Strings with equal hashes take successive keys; `key` ends at the first free one. */
static uint32_t lookup(const struct string_pool *pool, const void *bytes, size_t size, uint64_t *key)
{
    const uint64_t *id;
    for (*key = hash_bytes(bytes, size); (id = int_map_find(&pool->ids_by_hash, *key)); ++*key) {
        const struct pooled_string *held = &pool->strings.items[*id];
        if (held->size == size && (size == 0 || memcmp(held->text, bytes, size) == 0))
            return (uint32_t)*id;
    }
    return STRING_POOL_MISSING;
}

uint32_t string_pool_find(const struct string_pool *pool, const void *bytes, size_t size)
{
    uint64_t key;
    return lookup(pool, bytes, size, &key);
}

uint32_t string_pool_add(struct string_pool *pool, const void *bytes, size_t size)
{
    uint64_t key;
    uint32_t id = lookup(pool, bytes, size, &key);
    if (id == STRING_POOL_MISSING) {
        id = (uint32_t)pool->strings.count;
        VEC_PUSH(&pool->strings, {xmemdup(bytes, size), size});
        *int_map_slot(&pool->ids_by_hash, key) = id;
    }
    return id;
}

const char *string_pool_intern(struct string_pool *pool, const char *text)
{
    return string_pool_text(pool, string_pool_add(pool, text, strlen(text)));
}

void string_pool_free(struct string_pool *pool)
{
    VEC_EACH (held, &pool->strings)
        free(held->text);
    VEC_FREE(&pool->strings);
    int_map_free(&pool->ids_by_hash);
}
