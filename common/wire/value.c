/* Typed access to msgpack-c's objects. */
#include "common/wire/value.h"

#include <string.h>

size_t wire_member_count(const wire_value *map)
{
    return map && map->type == MSGPACK_OBJECT_MAP ? map->via.map.size : 0;
}

const wire_value *wire_get(const wire_value *map, const char *key)
{
    for (size_t i = 0, count = wire_member_count(map), length = strlen(key), size; i < count; i++) {
        const msgpack_object_kv *member = &map->via.map.ptr[i];
        const char *bytes = wire_as_bytes(&member->key, &size);
        if (bytes && size == length && memcmp(bytes, key, size) == 0)
            return member->val.type == MSGPACK_OBJECT_NIL ? NULL : &member->val;
    }
    return NULL;
}

size_t wire_count(const wire_value *array)
{
    return array && array->type == MSGPACK_OBJECT_ARRAY ? array->via.array.size : 0;
}

const wire_value *wire_at(const wire_value *array, size_t index)
{
    return index < wire_count(array) ? &array->via.array.ptr[index] : NULL;
}

bool wire_as_u64(const wire_value *value, uint64_t *number)
{
    if (!value || value->type != MSGPACK_OBJECT_POSITIVE_INTEGER)
        return false;
    *number = value->via.u64;
    return true;
}

bool wire_as_double(const wire_value *value, double *number)
{
    if (!value)
        return false;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *number = (double)value->via.u64;
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *number = (double)value->via.i64;
    else if (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64)
        *number = value->via.f64;
    else
        return false;
    return true;
}

const char *wire_as_bytes(const wire_value *value, size_t *size)
{
    *size = 0;
    if (value && value->type == MSGPACK_OBJECT_STR) {
        *size = value->via.str.size;
        return *size ? value->via.str.ptr : "";
    }
    if (value && value->type == MSGPACK_OBJECT_BIN) {
        *size = value->via.bin.size;
        return *size ? value->via.bin.ptr : "";
    }
    return NULL;
}

char *wire_as_string(const wire_value *value)
{
    size_t size;
    const char *bytes = wire_as_bytes(value, &size);
    return bytes ? xmemdup(bytes, size) : NULL;
}

bool wire_equals(const wire_value *value, const char *text)
{
    size_t size;
    const char *bytes = wire_as_bytes(value, &size);
    return bytes && size == strlen(text) && memcmp(bytes, text, size) == 0;
}

void wire_as_strings(const wire_value *array, string_list *strings)
{
    for (size_t i = 0; i < wire_count(array); i++) {
        char *text = wire_as_string(wire_at(array, i));
        if (text)
            VEC_PUSH(strings, text);
    }
    string_list_terminate(strings);
}

uint64_t wire_u64(const wire_value *map, const char *key, uint64_t fallback)
{
    wire_as_u64(wire_get(map, key), &fallback);
    return fallback;
}

bool wire_bool(const wire_value *map, const char *key)
{
    const wire_value *value = wire_get(map, key);
    return value && value->type == MSGPACK_OBJECT_BOOLEAN && value->via.boolean;
}

char *wire_string(const wire_value *map, const char *key)
{
    return wire_as_string(wire_get(map, key));
}

void pack_value(struct packer *p, const char *key, const wire_value *value)
{
    if (!value) {
        pack_null(p, key);
        return;
    }
    msgpack_sbuffer encoded = {0};
    msgpack_packer packer = {&encoded, msgpack_sbuffer_write};
    if (msgpack_pack_object(&packer, *value) != 0)
        alloc_failed();
    pack_encoded(p, key, encoded.data, encoded.size);
    msgpack_sbuffer_destroy(&encoded);
}

void pack_members(struct packer *p, const wire_value *map, const char *const *except)
{
    for (size_t i = 0; i < wire_member_count(map); i++) {
        const msgpack_object_kv *member = &map->via.map.ptr[i];
        const char *const *excluded = except;
        while (*excluded && !wire_equals(&member->key, *excluded))
            excluded++;
        char *key = *excluded ? NULL : wire_as_string(&member->key);
        if (key)
            pack_value(p, key, &member->val);
        free(key);
    }
}
