/* Interns stacks as (parent, frame) pairs, so that a sample is one number however deep it was. */
#include "launcher/sampler/stack_table.h"

void stack_table_init(struct stack_table *table)
{
    *table = (struct stack_table){.block = {.first_frame = 1, .first_stack = 1}};
}

void stack_table_free(struct stack_table *table)
{
    sample_block_free(&table->block);
    int_map_free(&table->stacks);
    int_map_free(&table->owners);
    VEC_EACH (frames, &table->frames)
        int_map_free(frames);
    VEC_FREE(&table->frames);
    VEC_FREE(&table->kernel_addresses);
    VEC_FREE(&table->vdso_addresses);
}

static uint32_t frame_number(struct stack_table *table, struct stored_frame frame)
{
    uint64_t *owner = int_map_slot(&table->owners, (uint64_t)frame.kind << 32 | frame.owner);
    if (!*owner) {
        VEC_PUSH(&table->frames, {0});
        *owner = table->frames.count;
    }
    uint64_t *number = int_map_slot(&table->frames.items[*owner - 1], frame.address);
    if (!*number) {
        *number = table->block.first_frame + table->block.frames.count;
        VEC_PUSH(&table->block.frames, frame);
        if (frame.kind == FRAME_KERNEL)
            VEC_PUSH(&table->kernel_addresses, frame.address);
        if (frame.kind == FRAME_VDSO)
            VEC_PUSH(&table->vdso_addresses, frame.address);
    }
    return (uint32_t)*number;
}

/* Each lookup is a miss in the processor's cache, so a known stack takes one, by a hash of all that it is.
 * Two of ten million stacks collide in about one run of 400,000. */
uint32_t stack_table_push(struct stack_table *table, uint32_t parent, struct stored_frame frame)
{
    const uint64_t identity[] = {frame.address, (uint64_t)frame.kind << 32 | frame.owner, parent};
    uint64_t *number = int_map_slot(&table->stacks, hash_bytes(identity, sizeof identity));
    if (!*number) {
        *number = table->block.first_stack + table->block.stacks.count;
        VEC_PUSH(&table->block.stacks, {parent, frame_number(table, frame)});
    }
    return (uint32_t)*number;
}
