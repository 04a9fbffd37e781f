/* One run's profile records as they are stored: addresses, not names. */
#pragma once

#include "analyzer/profile/jit.h"
#include "analyzer/profile/profile.h"
#include "analyzer/profile/spans.h"
#include "analyzer/symbols/facts.h"
#include "common/samples/block.h"

struct run_samples {
    const struct run *run;
    uint64_t stream;
    struct sampling sampling;
    bool has_kernel;
    symbol_list kernel, vdso;    /* sorted */
    struct int_map thread_names; /* by thread_key: the address of the last name */
    struct jit_table jit;
    struct span_table spans;
};

/* Reads all but the samples themselves, which it only counts. Names go into `strings`. */
void run_samples_read(struct run_samples *samples, const struct run *run, uint64_t stream,
                      struct string_pool *strings);
void run_samples_free(struct run_samples *samples);

/* As profile_list_methods. */
void run_samples_methods(const struct run_samples *samples, method_list *methods);

/* sample_block_unpack, which also refuses a record that is far too small for the rows that it claims. */
MUST_CHECK bool run_samples_unpack(struct sample_block *block, const wire_value *record);

static inline uint64_t thread_key(const struct process *process, uint32_t tid)
{
    return (uint64_t)process->index << 32 | tid;
}

/* The frames and stacks that a run's blocks have defined so far. Both start with a row for the number 0.
 * Those of a lost block are missing, with all that follow. */
struct stack_table {
    VEC(struct stored_frame) frames;
    VEC(struct stored_stack) stacks;
};

typedef void stored_sample_visitor(void *context, const struct stack_table *table,
                                   const struct stored_sample *sample, const struct process *process);

/* Visits the samples of selected processes. A stack that was lost with its block is the empty one. */
void run_samples_each(const struct run_samples *samples, stored_sample_visitor *visit, void *context);
