/* Hash tables: from integers to integers, and from byte strings to dense ids. Zeroed ones are empty. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);

struct int_map {
    struct int_map_entry {
        uint64_t key, value;
        bool used;
    } * entries;
    size_t count, capacity;
};

/* The value of `key`, or NULL. The pointer holds until the map next changes. */
uint64_t *int_map_find(const struct int_map *map, uint64_t key);
/* The same, adding the key with the value 0 if it is new. */
NEVER_NULL uint64_t *int_map_slot(struct int_map *map, uint64_t key);
void int_map_remove(struct int_map *map, uint64_t key);
void int_map_free(struct int_map *map);

/* Numbers distinct byte strings from 0, in order of arrival, and owns one copy of each. */
struct string_pool {
    VEC(struct pooled_string {
        char *text;
        size_t size;
    })
    strings;
    struct pool_slot *slots;
    size_t slot_count;
    string_list blocks;             /* that hold the texts, so that they never move */
    size_t block_bytes, used_bytes; /* of the last block */
};

#define STRING_POOL_MISSING UINT32_MAX

uint32_t string_pool_add(struct string_pool *pool, const void *bytes, size_t size);
uint32_t string_pool_find(const struct string_pool *pool, const void *bytes, size_t size);
/* The pool's copy of `text`, which lives as long as the pool. */
NEVER_NULL const char *string_pool_intern(struct string_pool *pool, const char *text);
/* The same, and frees `text`. */
NEVER_NULL const char *string_pool_take(struct string_pool *pool, char *text);
void string_pool_free(struct string_pool *pool);

static inline const char *string_pool_text(const struct string_pool *pool, uint32_t id)
{
    return pool->strings.items[id].text;
}
