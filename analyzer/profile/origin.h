/* What a profile was made from, and how its tables are filled. Only this folder uses it. */
#pragma once

#include "analyzer/profile/run_samples.h"
#include "analyzer/symbols/store.h"

struct run_origin {
    struct run_samples samples;
    double weight_scale;
    struct int_map thread_by_key; /* an index, plus 1 */
};

/* A stack has an entry in a profile for each way that it can end: whole, cut or broken. */
enum { STACK_ROOTS = 3 };

/* What a run's stored stacks became, by their numbers, during one pass over it. A zeroed one is empty. */
struct stack_cache {
    struct resolved_stacks {
        VEC(uint32_t) stacks;     /* an index, plus 1 */
        VEC(struct period) valid; /* empty if the run has no JIT code */
    } roots[STACK_ROOTS];
    VEC(uint32_t) locations; /* by frame, unless it is JIT code: an index, plus 1 */
    VEC(uint32_t) path;
};

/* Where a function's code is. */
struct function_origin {
    struct known_object *known; /* or NULL */
    struct symbol symbol;
    const struct jit_method *method; /* or NULL */
};

/* A frame that waits for its function. */
struct inlined_frame {
    uint32_t frame, holder; /* `holder` is the function that it was inlined in */
    const char *name;
};

struct profile_origin {
    struct symbols *symbols;
    const char *region; /* pooled, or NULL */
    VEC(struct run_origin *) runs;
    VEC(struct function_origin) functions; /* as the profile's */
    /* Each numbers its keys as the profile numbers the rows. */
    struct string_pool location_keys, function_keys;
    /* A hash table of stacks, by caller and location: an index, plus 1. It is a sixth of an int_map's size.
     */
    uint32_t *stack_slots;
    size_t stack_slot_count;
    struct int_map function_by_name; /* by object and name, hashed: an index, plus 1 */
    VEC(struct inlined_frame) inlined;
};

/* The stack of a sample, added to the profile with its locations and functions if it is new. */
uint32_t resolve_stack(struct profile *profile, const struct run_origin *run, struct stack_cache *cache,
                       const struct stack_table *table, const struct stored_sample *sample);
void stack_cache_free(struct stack_cache *cache);

/* The location of a stored frame at time `t`, which narrows `valid` if the time matters. */
uint32_t resolve_location(struct profile *profile, const struct run_origin *run,
                          const struct stored_frame *frame, uint64_t t, struct period *valid);

/* A location that is no code, such as "[truncated]". */
uint32_t resolve_marker(struct profile *profile, const char *name);

/* After the last stack: gives each inlined frame its function, which is that of its called copy, if any. */
void resolve_inlined(struct profile *profile);

/* Then: adds the stacks' samples to their locations and functions, and ranks the functions. */
void profile_add_up(struct profile *profile);
