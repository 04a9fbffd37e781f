/* Numbers each distinct frame and stack once, and gathers them with the samples into blocks. */
#pragma once

#include "common/samples/block.h"

typedef VEC(uint64_t) address_list;
typedef VEC(struct stored_frame) frame_list;

/* From a 64-bit hash to a number from 1. Its entries are half the size of an int_map's. */
struct numbering {
    struct numbering_entry *entries;
    size_t count, capacity;
};

struct stack_table {
    struct sample_block block; /* what has not been written yet */
    struct numbering stacks, frames;
    VEC(uint64_t) hashes;                          /* of each level of the stack being numbered */
    address_list kernel_addresses, vdso_addresses; /* of every such frame, in no order */
    frame_list jit_frames;
};

void stack_table_init(struct stack_table *table);
void stack_table_free(struct stack_table *table);

/* The number of the stack that has these frames, outermost first. */
uint32_t stack_table_number(struct stack_table *table, const struct stored_frame *frames, size_t count);
