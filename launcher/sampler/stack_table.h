/* Numbers each distinct frame and stack once, and gathers them with the samples into blocks. */
#pragma once

#include "common/base/map.h"
#include "common/samples/block.h"

typedef VEC(uint64_t) address_list;

struct stack_table {
    struct sample_block block;                     /* what has not been written yet */
    struct int_map stacks;                         /* by a hash of the parent and the frame */
    struct int_map owners;                         /* kind << 32 | owner, to 1 + an index in `frames` */
    VEC(struct int_map) frames;                    /* for each owner, by address */
    address_list kernel_addresses, vdso_addresses; /* of every such frame, in no order */
};

void stack_table_init(struct stack_table *table);
void stack_table_free(struct stack_table *table);

/* The stack that is `frame` called from `parent`. */
uint32_t stack_table_push(struct stack_table *table, uint32_t parent, struct stored_frame frame);
