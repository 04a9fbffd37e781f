/* The executable memory of one process: which file, if any, is behind each address. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

struct code_range {
    uint64_t start, end;               /* run-time addresses, half-open */
    uint64_t bias;                     /* a run-time address less its link-time one */
    struct unwind_module *module;      /* borrowed; NULL for code with no file */
    uint32_t kind, owner, checks_left; /* the caller's own */
};

/* A zeroed space is empty. */
struct code_space {
    VEC(struct code_range) ranges; /* in order, and disjoint */
    uint64_t changes;
};

/* As mmap does, replaces whatever the range overlaps. */
void code_space_map(struct code_space *space, const struct code_range *range);

/* The range that holds `address`, or NULL. The pointer holds until the space changes. */
const struct code_range *code_space_find(const struct code_space *space, uint64_t address);

/* The same, or else the first range above it. */
const struct code_range *code_space_from(const struct code_space *space, uint64_t address);

void code_space_copy(struct code_space *to, const struct code_space *from);
/* Leaves the space empty and ready for use. */
void code_space_clear(struct code_space *space);
