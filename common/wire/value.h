/* Reads decoded records. Every function accepts NULL and values of the wrong type, which read as absent. */
#pragma once

#include "common/base/vec.h"
#include "common/wire/pack.h"

#include <msgpack.h>

typedef msgpack_object wire_value;

/* The member of a map, or NULL if it is absent or null. */
const wire_value *wire_get(const wire_value *map, const char *key);

/* The length of an array, and one of its items. */
size_t wire_count(const wire_value *array);
const wire_value *wire_at(const wire_value *array, size_t index);

/* The number of a map's members, which are `map->via.map.ptr[i]`. */
size_t wire_member_count(const wire_value *map);

bool wire_as_u64(const wire_value *value, uint64_t *number);
bool wire_as_double(const wire_value *value, double *number);
/* Text or bytes, with no closing NUL, borrowed from the record. */
const char *wire_as_bytes(const wire_value *value, size_t *size);
/* A copy for the caller to free, or NULL. */
char *wire_as_string(const wire_value *value);
bool wire_equals(const wire_value *value, const char *text);
/* Appends copies of an array's strings, followed by a NULL that is not counted. */
void wire_as_strings(const wire_value *array, string_list *strings);

/* Shorthands for a member of a map. */
uint64_t wire_u64(const wire_value *map, const char *key, uint64_t fallback);
bool wire_bool(const wire_value *map, const char *key);
char *wire_string(const wire_value *map, const char *key);

/* Copies a decoded value into the record being built. */
void pack_value(struct packer *p, const char *key, const wire_value *value);
/* Copies each member of `map` but for those in `except`, which ends with NULL. */
void pack_members(struct packer *p, const wire_value *map, const char *const *except);
