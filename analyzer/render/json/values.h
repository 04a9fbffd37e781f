/* Makes Jansson values from things that it would refuse: stray bytes, huge or missing numbers. */
#pragma once

#include "analyzer/recording/properties.h"
#include "common/wire/usage.h"
#include "common/wire/value.h"

#include <jansson.h>
#include <stdio.h>

enum { JSON_SCHEMA = 1 };

/* Each returns a new reference. NULL text, UNMEASURED, a status of -1 and a number that is not finite become
 * null. */
json_t *json_text(const char *text);
json_t *json_texts(const string_list *texts);
json_t *json_figure(uint64_t figure);
json_t *json_status(int code_or_signal);
json_t *json_finite(double number);
json_t *json_amount(double number);                        /* an integer if it is whole */
json_t *property_to_json(const struct property *property); /* its value; null for NULL */
json_t *properties_to_json(const property_list *list);

/* Sets a member whose key may not be UTF-8, taking over the reference to `value`. */
void json_put(json_t *object, const char *key, json_t *value);

/* Prints the value and a newline: indented, or on one line. */
void json_print(const json_t *value, bool indented, FILE *out);

/* Prints a decoded value on one line, with no newline. Unlike Jansson, it keeps a kernel's address exact. */
void json_print_wire(const wire_value *value, FILE *out);
