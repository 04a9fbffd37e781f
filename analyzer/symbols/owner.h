/* Tells the user's own code from the rest, by where it comes from. */
#pragma once

#include "analyzer/symbols/function.h"

/* Of an ELF file as a whole. One that is the user's may still hold others' functions. */
enum code_owner object_owner(const char *path);

/* Of a function that is in no ELF file, or in one of the user's. It needs all but its owner. */
enum code_owner function_owner(const struct function *function);

/* "user", "dependency", "runtime", "system" or "kernel"; NULL if it is unknown. */
const char *code_owner_name(enum code_owner owner);
