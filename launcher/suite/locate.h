/* Finds the line of a value in a JSON text. Jansson gives lines only for errors of syntax. */
#pragma once

#include <stddef.h>

/* The way to a value from the top, innermost step first. NULL is the whole text. */
struct json_place {
    const struct json_place *parent;
    const char *key; /* or NULL, for the item at `index` */
    size_t index;
};

/* `text` must be valid JSON that holds the place. Lines count from 1. */
size_t json_place_line(const struct json_place *place, const char *text, size_t size);
