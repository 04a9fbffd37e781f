/* Finds the addresses that x86-64 code mentions. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

struct reference {
    uint64_t from, to; /* addresses */
};

typedef VEC(struct reference) reference_list;

enum reference_kinds {
    REFERENCES_RELATIVE = 1, /* operands relative to RIP */
    REFERENCES_BRANCHES = 2, /* calls and jumps that leave the code */
    REFERENCES_ABSOLUTE = 4, /* any constant of 32 or 64 bits: code at a fixed address uses those */
};

/* Appends the references of `code`, which is loaded at `address`. Stops at what is no instruction. */
void x86_find_references(const uint8_t *code, size_t size, uint64_t address, unsigned kinds,
                         reference_list *references);
