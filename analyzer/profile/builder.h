/* What a profile was made from, and how its tables are filled. Only this folder and sealing use it. */
#pragma once

#include "analyzer/profile/jit.h"
#include "analyzer/profile/profile.h"
#include "analyzer/profile/spans.h"
#include "analyzer/symbols/store.h"

struct profiled_run {
    const struct run *run;
    const struct stored_stream *stream;
    struct code_tables code;
    struct span_table spans;
    struct int_map thread_names;  /* by process and thread: the address of the last name */
    struct int_map thread_by_key; /* an index, plus 1 */
};

/* What a run's stored stacks became, by their numbers, during one pass over it. A zeroed one is empty. */
struct stack_cache {
    /* A stack has an entry in a profile for each flaw that it can have, and last for none. */
    struct resolved_stacks {
        VEC(uint32_t) stacks;     /* an index, plus 1 */
        VEC(struct period) valid; /* empty if the run has no JIT code */
    } roots[STACK_FLAWS + 1];
    VEC(uint32_t) locations; /* by frame, unless it is JIT code: an index, plus 1 */
    VEC(uint32_t) path;
};

/* Where a function's machine code is. */
struct function_code {
    struct object_symbols *object; /* or NULL */
    struct symbol symbol;
    const struct jit_method *method; /* the last that was compiled, or NULL */
    const char *plain_identity;      /* before it was told from its namesakes */
};

/* A frame that waits for its function. */
struct inlined_frame {
    uint32_t frame, holder; /* `holder` is the function that it was inlined in */
    const char *name;
    struct definition definition;
};

struct profile_builder {
    struct symbols *symbols;
    struct string_pool *texts;     /* the store's */
    const char *region;            /* pooled, or NULL */
    const char *benchmark, *below; /* the same */
    VEC(bool) is_below;            /* by stack, for as many as have been asked about */
    VEC(struct profiled_run *) runs;
    VEC(struct function_code) functions; /* as the profile's */
    /* Each numbers its keys as the profile numbers the rows. */
    struct string_pool location_keys, function_keys;
    /* A hash table of stacks, by caller and location: an index, plus 1. It is a sixth of an int_map's size.
     */
    uint32_t *stack_slots;
    size_t stack_slot_count;
    struct int_map function_by_source; /* by a hash of object, name and definition: an index, plus 1 */
    VEC(struct inlined_frame) inlined;
};

/* The stack of a sample, added to the profile with its locations and functions if it is new. */
uint32_t resolve_stack(struct profile *profile, const struct profiled_run *run, struct stack_cache *cache,
                       const struct stack_table *table, const struct stored_sample *sample);
void stack_cache_free(struct stack_cache *cache);

/* The location of a stored frame at time `t`, which narrows `valid` if the time matters. */
uint32_t resolve_location(struct profile *profile, const struct profiled_run *run,
                          const struct stored_frame *frame, uint64_t t, struct period *valid);

/* A location that is no code, such as "[truncated]". */
uint32_t resolve_marker(struct profile *profile, const char *name);

/* After the last stack: gives each inlined frame its function, which is that of its called copy, if any. */
void resolve_inlined(struct profile *profile);

/* Then: adds the stacks' samples to their locations and functions, and ranks the functions. */
void profile_add_up(struct profile *profile);

/* Then: numbers the identities of distinct functions that share one. */
void profile_tell_namesakes_apart(struct profile *profile);

/* Sealing keeps the code of functions with this share. It is well below what `annotate` shows by default, so
 * that one can be asked for by name. */
#define SEALED_CODE_SHARE 0.002

/* A function's instructions, or the source of one that is not native; NULL if it has none. */
const struct listing *profile_native_listing(const struct profile *profile, uint32_t function);
const struct listing *profile_script_listing(const struct profile *profile, uint32_t function);
