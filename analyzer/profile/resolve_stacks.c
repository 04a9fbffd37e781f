/* Turns stored stacks into a profile's, each when a sample first has it. So the code that only unselected
 * processes ran is never looked up. */
#include "analyzer/profile/builder.h"
#include "common/base/text.h"

enum { FIRST_SLOT_COUNT = 1024 };

/* The slot that has this stack, or the free one where it belongs. */
static uint32_t *stack_slot(const struct profile *profile, uint32_t caller, uint32_t location)
{
    const struct profile_builder *builder = profile->builder;
    uint64_t hash = ((uint64_t)caller << 32 | location) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = hash >> (64 - __builtin_ctzll(builder->stack_slot_count));; at++) {
        uint32_t *slot = &builder->stack_slots[at & (builder->stack_slot_count - 1)];
        const struct profile_stack *stack = *slot ? &profile->stacks.items[*slot - 1] : NULL;
        if (!stack || (stack->caller == caller && stack->location == location))
            return slot;
    }
}

static void grow_slots(struct profile *profile)
{
    struct profile_builder *builder = profile->builder;
    free(builder->stack_slots);
    builder->stack_slot_count = builder->stack_slot_count ? 2 * builder->stack_slot_count : FIRST_SLOT_COUNT;
    builder->stack_slots = xcalloc(builder->stack_slot_count, sizeof *builder->stack_slots);
    VEC_EACH (stack, &profile->stacks)
        *stack_slot(profile, stack->caller, stack->location) = (uint32_t)(stack - profile->stacks.items) + 1;
}

/* Takes and returns an index plus 1, so that 0 is no stack. */
static uint32_t add_stack(struct profile *profile, uint32_t caller, uint32_t location)
{
    if (profile->stacks.count >= profile->builder->stack_slot_count / 4 * 3)
        grow_slots(profile);
    uint32_t *slot = stack_slot(profile, caller - 1, location);
    if (!*slot) {
        VEC_PUSH(&profile->stacks, {caller - 1, location});
        *slot = (uint32_t)profile->stacks.count;
    }
    return *slot;
}

/* The part of the cache for samples with these flags, with room for every stack of the table. */
static struct resolved_stacks *root_for(struct profile *profile, const struct profiled_run *run,
                                        struct stack_cache *cache, size_t stack_count, uint32_t flags)
{
    size_t flaw = flags ? 0 : STACK_FLAWS;
    while (flaw < STACK_FLAWS && !(flags & stack_flaws[flaw].flag))
        flaw++;
    struct resolved_stacks *root = &cache->roots[flaw];
    if (!root->stacks.count)
        VEC_PUSH(&root->stacks, flaw < STACK_FLAWS
                                    ? add_stack(profile, 0, resolve_marker(profile, stack_flaws[flaw].marker))
                                    : 0);
    while (root->stacks.count < stack_count)
        VEC_PUSH(&root->stacks, 0);
    while (run->code.methods.count && root->valid.count < stack_count)
        VEC_PUSH(&root->valid, ALL_TIME);
    return root;
}

static bool is_resolved(const struct resolved_stacks *root, uint32_t number, uint64_t t)
{
    const struct period *valid = root->valid.count ? &root->valid.items[number] : &ALL_TIME;
    return root->stacks.items[number] && valid->from_t <= t && t < valid->until_t;
}

static uint32_t location_of(struct profile *profile, const struct profiled_run *run,
                            struct stack_cache *cache, const struct stack_table *table, uint32_t number,
                            uint64_t t, struct period *valid)
{
    const struct stored_frame *frame = &table->frames.items[number];
    while (cache->locations.count <= number)
        VEC_PUSH(&cache->locations, 0);
    if (!cache->locations.items[number] || frame->kind == FRAME_JIT)
        cache->locations.items[number] = 1 + resolve_location(profile, run, frame, t, valid);
    return cache->locations.items[number] - 1;
}

/* What these allocate is their caller's, as it is when the allocator has its own. */
static bool only_wraps_malloc(const struct profile *profile, uint32_t location)
{
    static const char *const wrappers[] = {
        "calloc",      "posix_memalign", "reallocarray",      "__libc_reallocarray",
        "__rdl_alloc", "__rdl_realloc",  "__rdl_alloc_zeroed"};
    const struct profile_frame *frame =
        &profile->frames.items[profile->locations.items[location].first_frame];
    const char *name = profile->functions.items[frame->function].name;
    bool found = text_starts_with(name, "operator new");
    for (size_t i = 0; i < COUNT_OF(wrappers) && !found; i++)
        found = text_equal(name, wrappers[i]);
    return found;
}

uint32_t resolve_stack(struct profile *profile, const struct profiled_run *run, struct stack_cache *cache,
                       const struct stack_table *table, const struct stored_sample *sample)
{
    struct resolved_stacks *root = root_for(profile, run, cache, table->stacks.count, sample->flags);
    uint32_t *resolved = root->stacks.items;
    if (sample->stack == 0)
        return add_stack(profile, resolved[0], resolve_marker(profile, "[unknown]")) - 1;
    const struct stored_stack *stored = table->stacks.items;
    uint32_t innermost = sample->stack;
    while (run->stream->unit == WEIGHT_BYTES && stored[innermost].parent &&
           only_wraps_malloc(profile, location_of(profile, run, cache, table, stored[innermost].frame,
                                                  sample->t, &(struct period){0})))
        innermost = stored[innermost].parent;
    for (uint32_t number = innermost; number && !is_resolved(root, number, sample->t);
         number = stored[number].parent)
        VEC_PUSH(&cache->path, number);
    while (cache->path.count) {
        uint32_t number = cache->path.items[--cache->path.count], parent = stored[number].parent;
        struct period valid = root->valid.count ? root->valid.items[parent] : ALL_TIME;
        uint32_t location = location_of(profile, run, cache, table, stored[number].frame, sample->t, &valid);
        resolved[number] = add_stack(profile, resolved[parent], location);
        if (root->valid.count)
            root->valid.items[number] = valid;
    }
    return resolved[innermost] - 1;
}

void stack_cache_free(struct stack_cache *cache)
{
    for (size_t kind = 0; kind < COUNT_OF(cache->roots); kind++) {
        VEC_FREE(&cache->roots[kind].stacks);
        VEC_FREE(&cache->roots[kind].valid);
    }
    VEC_FREE(&cache->locations);
    VEC_FREE(&cache->path);
}
