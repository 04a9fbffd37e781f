/* Walks down to a value, and lets Jansson step over everything on the way. */
#include "launcher/suite/locate.h"

#include "common/base/text.h"

#include <jansson.h>

struct cursor {
    const char *at, *end;
};

static void skip_separators(struct cursor *cursor)
{
    while (cursor->at < cursor->end && strchr(" \t\r\n,:", *cursor->at))
        cursor->at++;
}

/* Returns whether the value was the string `key`. */
static bool skip_value(struct cursor *cursor, const char *key)
{
    json_error_t where;
    json_t *value = json_loadb(cursor->at, (size_t)(cursor->end - cursor->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &where);
    cursor->at = value ? cursor->at + where.position : cursor->end;
    skip_separators(cursor);
    bool matched = key && json_is_string(value) && text_equal(json_string_value(value), key);
    json_decref(value);
    return matched;
}

static void go_to(struct cursor *cursor, const struct json_place *place)
{
    if (place) {
        go_to(cursor, place->parent);
        cursor->at += cursor->at < cursor->end;
    }
    skip_separators(cursor);
    for (size_t i = 0; place && (place->key || i < place->index) && cursor->at < cursor->end; i++) {
        if (place->key && skip_value(cursor, place->key))
            return;
        skip_value(cursor, NULL);
    }
}

size_t json_place_line(const struct json_place *place, const char *text, size_t size)
{
    struct cursor cursor = {text, text + size};
    go_to(&cursor, place);
    size_t line = 1;
    for (const char *c = text; c < cursor.at; c++)
        line += *c == '\n';
    return line;
}
