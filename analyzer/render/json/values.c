/* Conversions to Jansson's values. */
#include "analyzer/render/json/values.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <math.h>

#define PRINTING (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static bool is_ascii(const char *bytes, size_t size)
{
    while (size && (signed char)bytes[size - 1] > 0)
        size--;
    return size == 0;
}

static json_t *from_bytes(const char *bytes, size_t size)
{
    if (size && is_ascii(bytes, size))
        return json_stringn_nocheck(bytes, size);
    struct buffer text = {0};
    text_append_utf8(&text, bytes, size);
    json_t *value = json_stringn_nocheck(buffer_text(&text), text.size);
    buffer_free(&text);
    return value;
}

json_t *json_text(const char *text)
{
    return text ? from_bytes(text, strlen(text)) : json_null();
}

json_t *json_texts(const string_list *texts)
{
    json_t *array = json_array();
    VEC_EACH (text, texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *from_u64(uint64_t number)
{
    return number > INT64_MAX ? json_real((double)number) : json_integer((json_int_t)number);
}

json_t *json_figure(uint64_t figure)
{
    return figure == UNMEASURED ? json_null() : from_u64(figure);
}

json_t *json_status(int code_or_signal)
{
    return code_or_signal < 0 ? json_null() : json_integer(code_or_signal);
}

json_t *json_finite(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_amount(double number)
{
    return fabs(number) < 1e15 && number == floor(number) ? json_integer((json_int_t)number)
                                                          : json_finite(number);
}

void json_put(json_t *object, const char *key, json_t *value)
{
    if (is_ascii(key, strlen(key))) {
        json_object_set_new_nocheck(object, key, value);
        return;
    }
    struct buffer valid = {0};
    text_append_utf8(&valid, key, strlen(key));
    json_object_set_new_nocheck(object, buffer_text(&valid), value);
    buffer_free(&valid);
}

/* For the caller to free; NULL if it is neither text nor a number. */
static char *key_text(const wire_value *key)
{
    uint64_t number;
    return wire_as_u64(key, &number) ? xformat("%" PRIu64, number) : wire_as_string(key);
}

json_t *property_to_json(const struct property *property)
{
    switch (property ? property->kind : PROPERTY_NULL) {
    case PROPERTY_BOOLEAN:
        return json_boolean(property->flag);
    case PROPERTY_INTEGER:
        return json_integer(property->integer);
    case PROPERTY_REAL:
        return json_real(property->real);
    case PROPERTY_TEXT:
        return json_text(property->text);
    case PROPERTY_TEXTS: {
        json_t *array = json_array();
        for (char *const *text = property->texts; *text; text++)
            json_array_append_new(array, json_text(*text));
        return array;
    }
    default:
        return json_null();
    }
}

json_t *properties_to_json(const property_list *list)
{
    json_t *object = json_object();
    VEC_EACH (property, list)
        json_put(object, property->key, property_to_json(property));
    return object;
}

void json_print(const json_t *value, bool indented, FILE *out)
{
    json_dumpf(value, out, PRINTING | (indented ? JSON_INDENT(2) : 0));
    fputc('\n', out);
}

static void print_and_drop(json_t *value, FILE *out)
{
    json_dumpf(value, out, PRINTING);
    json_decref(value);
}

static void print_wire_members(const wire_value *map, FILE *out)
{
    const char *separator = "";
    for (size_t i = 0; i < wire_member_count(map); i++) {
        char *key = key_text(&map->via.map.ptr[i].key);
        if (!key)
            continue;
        fputs(separator, out);
        print_and_drop(json_text(key), out);
        fputs(": ", out);
        json_print_wire(&map->via.map.ptr[i].val, out);
        separator = ", ";
        free(key);
    }
}

void json_print_wire(const wire_value *value, FILE *out)
{
    if (value->type == MSGPACK_OBJECT_MAP) {
        fputc('{', out);
        print_wire_members(value, out);
        fputc('}', out);
    } else if (value->type == MSGPACK_OBJECT_ARRAY) {
        fputc('[', out);
        for (size_t i = 0; i < wire_count(value); i++) {
            fputs(i ? ", " : "", out);
            json_print_wire(&value->via.array.ptr[i], out);
        }
        fputc(']', out);
    } else if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        fprintf(out, "%" PRIu64, value->via.u64);
    } else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        fprintf(out, "%" PRId64, value->via.i64);
    } else if (value->type == MSGPACK_OBJECT_BOOLEAN) {
        fputs(value->via.boolean ? "true" : "false", out);
    } else {
        size_t size;
        const char *bytes = wire_as_bytes(value, &size);
        double real = NAN;
        wire_as_double(value, &real);
        print_and_drop(bytes ? from_bytes(bytes, size) : json_finite(real), out);
    }
}
