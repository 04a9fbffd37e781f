/* Turns stored stacks into a profile's, each when a sample first has it. So the code that only unselected
 * processes ran is never looked up. */
#include "analyzer/profile/origin.h"

static uint32_t add_stack(struct profile *profile, bool may_repeat, uint32_t caller, uint32_t location)
{
    /* Stored stacks are distinct already, so only those that are resolved again need a table. */
    uint64_t *number =
        may_repeat ? int_map_slot(&profile->origin->jit_stacks, (uint64_t)caller << 32 | location) : NULL;
    if (number && *number)
        return (uint32_t)*number - 1;
    VEC_PUSH(&profile->stacks, {caller, location});
    if (number)
        *number = profile->stacks.count;
    return (uint32_t)profile->stacks.count - 1;
}

static struct resolved_stacks *table_for(struct profile *profile, struct run_origin *run, uint32_t flags)
{
    static const char *const markers[STACK_ROOTS] = {NULL, "[truncated]", "[unknown caller]"};
    size_t root = flags & SAMPLE_CUT ? 1 : flags & SAMPLE_BROKEN ? 2 : 0;
    struct resolved_stacks *table = &run->resolved[root];
    if (table->stack)
        return table;
    size_t count = run->samples.stacks.count;
    table->stack = xcalloc(count, sizeof *table->stack);
    if (run->samples.jit.methods.count) {
        table->valid = xcalloc(count, sizeof *table->valid);
        table->valid[0] = ALL_TIME;
    }
    if (markers[root])
        table->stack[0] = 1 + add_stack(profile, true, PROFILE_NONE, resolve_marker(profile, markers[root]));
    return table;
}

static bool is_resolved(const struct resolved_stacks *table, uint32_t number, uint64_t t)
{
    return table->stack[number] &&
           (!table->valid || (table->valid[number].from_t <= t && t < table->valid[number].until_t));
}

uint32_t resolve_stack(struct profile *profile, struct run_origin *run, const struct stored_sample *sample)
{
    struct resolved_stacks *table = table_for(profile, run, sample->flags);
    if (sample->stack == 0)
        return add_stack(profile, true, table->stack[0] - 1, resolve_marker(profile, "[unknown]"));
    const struct stored_stack *stored = run->samples.stacks.items;
    struct profile_origin *origin = profile->origin;
    for (uint32_t number = sample->stack; number && !is_resolved(table, number, sample->t);
         number = stored[number].parent)
        VEC_PUSH(&origin->path, number);
    while (origin->path.count) {
        uint32_t number = origin->path.items[--origin->path.count], parent = stored[number].parent;
        struct period valid = table->valid ? table->valid[parent] : ALL_TIME;
        const struct stored_frame *frame = &run->samples.frames.items[stored[number].frame];
        uint32_t location = resolve_location(profile, run, frame, sample->t, &valid);
        table->stack[number] = 1 + add_stack(profile, table->valid, table->stack[parent] - 1, location);
        if (table->valid)
            table->valid[number] = valid;
    }
    return table->stack[sample->stack] - 1;
}
