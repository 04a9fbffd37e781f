/* A symbol that takes up room in an input. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

struct size_symbol {
    const char *name; /* mangled; empty if it has none */
    uint64_t start, size_bytes;
    uint32_t index; /* in its table */
    uint8_t domain; /* DOMAIN_FILE for one in a section that is not loaded */
    uint8_t type, binding;
    bool is_code : 1, is_thumb : 1;
    bool is_unsized : 1; /* its size is that of the room up to the next symbol */
};

typedef VEC(struct size_symbol) size_symbol_list;
