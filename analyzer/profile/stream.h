/* A stream of samples: what its weights are, how well it was sampled, and the walk over it. */
#pragma once

#include "analyzer/recording/model.h"

/* Samples differ in weight, so shares come from `weight`, which is in the unit of its stream. */
struct tally {
    uint64_t samples, weight;
};

static inline void tally_add(struct tally *sum, struct tally part)
{
    sum->samples += part.samples;
    sum->weight += part.weight;
}

/* The ways in which a sample's stack can be incomplete. */
enum { STACK_FLAWS = 3 };
extern const struct stack_flaw {
    enum sample_flag flag;
    const char *key, *word; /* in JSON, and in "3 stacks cut" */
    const char *marker;     /* the frame that such a stack starts with */
} stack_flaws[STACK_FLAWS];

struct stream {
    enum stream_kind kind;
    /* Cycles are given as the CPU time that they were counted in, so theirs is WEIGHT_NS. */
    enum weight_unit unit;
    const char *event; /* "cpu-clock", "cycles" */
    bool user_only;    /* what happened in the kernel has no samples */
    bool is_simulated; /* every instruction was counted, so the number of samples means nothing */
    struct tally all;
    uint64_t lightest, heaviest; /* of the samples' weights */
    uint64_t lost;               /* samples that were dropped */
    uint64_t flawed[STACK_FLAWS];
    uint64_t throttled, throttled_ns; /* the kernel's pauses in sampling; the time may be UNMEASURED */
    /* Time that no sample stands for, or UNMEASURED. With `all`, it makes up the whole. */
    uint64_t unsampled_ns;
    string_list notes; /* what the recorder had to degrade, and why; the texts are borrowed */
};

static inline bool stream_is_cpu_time(const struct stream *stream)
{
    return stream->kind == STREAM_CPU && stream->unit == WEIGHT_NS;
}

/* Each fails if the weights are of unlike things, or of unlike scopes. */
MUST_CHECK bool streams_can_be_added(const struct stream *a, const struct stream *b, struct error *err);
MUST_CHECK bool streams_can_be_compared(const struct stream *base, const struct stream *head,
                                        struct error *err);

/* "CPU time", "allocations", "page-faults". */
const char *stream_quantity(const struct stream *stream);

/* Whether a count of samples says as much as their weight does. */
static inline bool stream_is_even(const struct stream *stream)
{
    return stream->kind == STREAM_CPU && !stream->is_simulated && stream->lightest >= stream->heaviest;
}

/* Which stream of a run is wanted. A zeroed one takes the first of kind cpu, or else the first. */
struct stream_query {
    const char *kind, *event; /* or NULL for any */
    bool cpu_time;            /* only one for which stream_is_cpu_time holds */
    size_t skip;              /* so many that match come before it */
};

bool run_is_profiled(const struct run *run);

/* It ignores `skip`. */
bool stream_matches(const struct run *run, const struct stored_stream *stored,
                    const struct stream_query *query);

/* NULL if the run has none that matches. */
const struct stored_stream *run_stream(const struct run *run, const struct stream_query *query);

/* A query for exactly this one of the run's streams. */
struct stream_query stream_query_for(const struct run *run, const struct stored_stream *stored);

/* Says why none of the runs has such a stream, and which they do have. Yields false. */
MUST_CHECK bool stream_query_failed(const struct stream_query *query, const struct run *const *runs,
                                    size_t run_count, struct error *err);

/* The frames and stacks that a stream's blocks have defined so far. Both start with a row for the number 0.
 * Those of a lost block are missing, with all that follow. */
struct stack_table {
    VEC(struct stored_frame) frames;
    VEC(struct stored_stack) stacks;
};

typedef void stored_sample_visitor(void *context, const struct stack_table *table,
                                   const struct stored_sample *sample, const struct process *process);

/* Adds up the samples of the selected processes, and shows each to `visit` unless that is NULL. A stack that
 * was lost with its block is the empty one. The caller frees the result. */
struct stream stream_read(const struct run *run, const struct stored_stream *stored,
                          stored_sample_visitor *visit, void *context);

void stream_count_sample(struct stream *stream, const struct stored_sample *sample);

/* Adds another run's figures, but for those that stream_count_sample gives. */
void stream_add_losses(struct stream *sum, const struct stream *part);

void stream_free(struct stream *stream);
