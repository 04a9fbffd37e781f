/* The samples of one or more runs, with names: those of selected processes only.
 * A sample has a stack; a stack is a location and its caller's stack; a location is one address, and has
 * a frame for its function and one for each call that was inlined there. Tables refer to each other by index.
 */
#pragma once

#include "analyzer/symbols/symbols.h"

#define PROFILE_NONE UINT32_MAX

/* Samples differ in weight, so shares come from `weight`: CPU time in nanoseconds if the profile is
 * `timed`, and otherwise a count of its event. */
struct tally {
    uint64_t samples, weight;
};

static inline void tally_add(struct tally *sum, struct tally part)
{
    sum->samples += part.samples;
    sum->weight += part.weight;
}

enum code_kind { CODE_NATIVE, CODE_KERNEL, CODE_JIT, CODE_UNKNOWN };

struct profile_function {
    const char *name, *identity; /* as in struct code_function */
    const char *object;          /* a base name, "[kernel]", "[jit]" or "[unknown]" */
    const char *path;            /* of that object, or NULL */
    const char *file;            /* its source, or NULL */
    enum code_kind kind;
    uint64_t size_bytes;    /* or UNMEASURED */
    bool nameless;          /* as in struct code_function */
    bool inlined;           /* seen only inside other functions */
    struct tally self;      /* in its own bytes, with what was inlined there; these add up to the profile */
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
    uint64_t addr;                     /* link-time in a file; as it ran in JIT code and the kernel */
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

/* Every method that was compiled, whether or not it was sampled. */
struct profile_method {
    const struct run *run;
    const struct process *process;
    const char *name;
    uint64_t addr, size_bytes;
};

typedef VEC(struct profile_method) method_list;

/* How one run was sampled, and how well. */
struct sampling {
    const char *event, *source; /* "perf" or "timer" */
    uint64_t rate_hz;           /* as asked, or UNMEASURED */
    bool timed;                 /* the event is a clock, so weights are nanoseconds */
    struct tally all;
    uint64_t lost, truncated, broken, unsampled_ns; /* as in struct profile */
    string_list notes;
};

struct profile {
    const char *event; /* "cpu-clock", "cycles" */
    bool timed;
    size_t run_count; /* those that were profiled */
    struct tally all;
    uint64_t lost;              /* samples that were dropped */
    uint64_t truncated, broken; /* samples whose stack was deeper than the copy, or could not be unwound */
    uint64_t unsampled_ns;      /* CPU time that no sample stands for, or UNMEASURED */
    VEC(struct profile_function) functions;
    function_list hottest; /* every function: by self, then by total, then by name */
    VEC(struct profile_frame) frames;
    VEC(struct profile_location) locations;
    VEC(struct profile_stack) stacks;
    VEC(struct profile_thread) threads;
    VEC(struct profile_region) regions;
    method_list methods;
    string_list notes;    /* what the recorder had to degrade, and why */
    string_list warnings; /* such as objects whose names could not be found */
    struct profile_origin *origin;
};

bool run_is_profiled(const struct run *run);

/* Merges the runs that were profiled; they may come from several recordings. With a `region`, keeps only
 * the samples within it. Returns NULL if none was profiled, or if their events differ.
 * The profile borrows the store and the runs, but not the array. */
struct profile *profile_new(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                            const char *region, struct error *err);
/* A run may have sampled several events, which are its streams. The other functions read the first, 0. */
size_t run_stream_count(const struct run *run);
struct profile *profile_of_stream(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                                  uint64_t stream, const char *region, struct error *err);
void profile_free(struct profile *profile);

/* Needs no symbols. The caller frees the notes; the other strings are kept in `names`. */
struct sampling run_sampling(const struct run *run, struct string_pool *names);

/* Appends the compiled methods of a run's selected processes; far cheaper than a profile.
 * Their names are kept in `names`. */
void profile_list_methods(const struct run *run, struct string_pool *names, method_list *methods);

/* From 0 to 1. */
double profile_share(const struct profile *profile, struct tally part);

/* The function whose bytes hold a location. */
static inline uint32_t profile_function_at(const struct profile *profile, uint32_t location)
{
    return profile->frames.items[profile->locations.items[location].first_frame].function;
}

struct profile_sample {
    uint64_t t; /* on the clock of its run's `start_t` */
    uint64_t weight;
    uint32_t thread, stack;
    bool truncated; /* or broken: its stack starts at "[truncated]" or "[unknown caller]" */
};

/* Decodes the samples again, run by run and roughly in order of time: a profile does not hold them. */
void profile_each_sample(const struct profile *profile,
                         void (*visit)(void *context, const struct profile_sample *sample), void *context);
