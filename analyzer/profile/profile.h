/* The samples of one or more runs, with names: those of selected processes only.
 * A sample has a stack; a stack is a location and its caller's stack; a location is an address or a line,
 * with a frame for its function and one for each call that was inlined there. Tables refer to each other by
 * index.
 */
#pragma once

#include "analyzer/profile/stream.h"
#include "analyzer/symbols/symbols.h"

#define PROFILE_NONE UINT32_MAX

/* What was sampled in one function. */
struct function_cost {
    struct tally self;      /* in its own code, with what was inlined there; these add up to the profile */
    struct tally innermost; /* in its own source, wherever that was inlined; these add up too */
    struct tally total;     /* anywhere on the stack, counting a recursion once */
};

typedef VEC(uint32_t) function_list;

struct profile_frame {
    uint32_t function;
    uint32_t line;    /* or 0 */
    const char *file; /* or NULL; equal names are the same pointer */
};

struct profile_location {
    uint64_t addr;                     /* link-time in a file; as it ran in JIT code and the kernel; else 0 */
    uint32_t first_frame, frame_count; /* at least one: the function that holds it, then inwards */
    struct tally self;
};

struct profile_stack {
    uint32_t caller; /* an earlier stack, or PROFILE_NONE */
    uint32_t location;
    struct tally self;
};

struct profile_thread {
    const struct run *run;
    const struct process *process;
    uint32_t tid;
    const char *name;
    struct tally self;
};

/* The samples that fell within a region of <assay/region.h>. */
struct profile_region {
    const char *name;
    struct tally self;
};

struct profile_query {
    struct stream_query stream;
    const char *region; /* if not NULL, only the samples within it */
    const char
        *benchmark;    /* if not NULL, only those of the time in which this one of a harness ran, if known */
    const char *below; /* if not NULL, only those with this word in the name of a function on their stack */
};

struct profile {
    struct stream stream; /* of all its runs */
    size_t run_count;     /* those that have the stream */
    VEC(struct function) functions;
    struct function_cost *costs; /* by function */
    function_list hottest;       /* every function: by self, then by total, then by name */
    VEC(struct profile_frame) frames;
    VEC(struct profile_location) locations;
    VEC(struct profile_stack) stacks;
    VEC(struct profile_thread) threads;
    VEC(struct profile_region) regions;
    string_list warnings; /* such as objects whose names could not be found */
    struct profile_builder *builder;
};

/* Merges one stream of each run that has it; the runs may come from several recordings. A NULL `query` is a
 * zeroed one. Returns NULL if no run has the stream, or if their weights cannot be added.
 * The profile borrows the store and the runs, but not the array. */
struct profile *profile_new(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                            const struct profile_query *query, struct error *err);
void profile_free(struct profile *profile);

/* Of all that was sampled, from 0 to 1. */
double profile_share(const struct profile *profile, struct tally part);

/* Of all the CPU time, sampled or not; NaN unless the stream is one of CPU time. */
double profile_cpu_share(const struct profile *profile, struct tally part);

/* Changes identities in `head`, so that two functions of the two profiles have the same one exactly when they
 * are the same. That takes both profiles for closures, and for namesakes in other files. */
void profile_align(const struct profile *base, struct profile *head);

/* As its file spells it, or NULL if it has no symbol. */
const char *profile_symbol_name(const struct profile *profile, uint32_t function);

/* The function whose bytes hold a location. */
static inline uint32_t profile_function_at(const struct profile *profile, uint32_t location)
{
    return profile->frames.items[profile->locations.items[location].first_frame].function;
}

struct profile_sample {
    uint64_t t; /* on the clock of its run's `start_t` */
    uint64_t weight;
    uint32_t thread, stack;
    uint32_t cpu;   /* plus 1, or 0 if it was not recorded */
    bool truncated; /* it has one of the stack_flaws */
};

/* Decodes the samples again, run by run and roughly in order of time: a profile does not hold them. */
void profile_each_sample(const struct profile *profile,
                         void (*visit)(void *context, const struct profile_sample *sample), void *context);
