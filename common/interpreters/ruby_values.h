/* Reads Ruby's strings, arrays, symbols and class names. */
#pragma once

#include "common/interpreters/interpreter.h"

enum ruby_type { RUBY_CLASS = 2, RUBY_MODULE = 3, RUBY_STRING = 5, RUBY_ARRAY = 7, RUBY_INTERNAL = 0x1a };
enum { RUBY_TYPE_MASK = 0x1f, RUBY_USER_FLAGS_SHIFT = 12 };

/* The flags of an object, which hold its type. 0 for a value that is no object. */
uint64_t ruby_flags(struct memory *memory, uint64_t value);

/* An item of an array, or 0. */
uint64_t ruby_array_item(struct memory *memory, uint64_t array, uint64_t index);

/* Copies a string, cut to fit and with a NUL. False, leaving an empty text, if the value is no string. */
bool ruby_read_string(const struct interpreter *interpreter, struct memory *memory, uint64_t string,
                      char *text, size_t capacity);

/* The string that an ID stands for, or 0. */
uint64_t ruby_id_name(struct interpreter *interpreter, struct memory *memory, uint64_t id);

/* The string that names a class or a module, or 0. That of a singleton class is its object's. */
uint64_t ruby_class_name(struct interpreter *interpreter, struct memory *memory, uint64_t class,
                         bool *is_singleton);
