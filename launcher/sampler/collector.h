/* Takes raw samples from a source, unwinds them, and writes the profile's records.
 * Stack memory goes no further than here. It needs no session, so it also serves `assay start`:
 *
 *     collector = collector_new(writer, objects, 0);
 *     source = perf_source_open(collector, &settings, targets, count, err);
 *     ... perf_source_drain(source, now), when perf_source_fd(source) is ready and on every tick ...
 *     perf_source_close(source);
 *     collector_finish(collector, UNMEASURED);
 *     collector_free(collector); */
#pragma once

#include "common/samples/stream.h"
#include "common/unwind/unwinder.h"
#include "common/wire/usage.h"
#include "launcher/sampler/interpreters.h"

struct collector;
struct session;

/* What the `profile` record says. */
struct profile_header {
    const char *event, *source;
    enum stream_kind kind;
    enum weight_unit unit;
    bool kernel;
    uint64_t rate_hz, period, stack_bytes; /* the first two are 0 where they do not apply */
};

enum callers {
    CALLERS_UNWOUND,
    CALLERS_CHAINED,    /* no stack was copied: the kernel's walk of the frame pointers is all */
    CALLERS_UNWANTED,   /* only the innermost frame */
    CALLERS_UNREADABLE, /* the same, because the program is a 32-bit one */
};

struct raw_sample {
    uint64_t t, weight;
    uint32_t pid, tid;
    const uint64_t *kernel_frames; /* innermost first: an instruction, then return addresses */
    size_t kernel_count;
    const struct snapshot *user; /* NULL in a thread that has no user half */
    enum callers callers;
    bool starts_in_shim;             /* whose own frames are left out */
    uint32_t cpu;                    /* as in a stored sample */
    const struct named_stack *named; /* NULL unless an interpreter's thread took the sample itself */
};

/* Borrows the writer and the table. Profiles of several events in one run differ in `stream`. */
NEVER_NULL struct collector *collector_new(struct wire_writer *writer, struct object_table *objects,
                                           uint32_t stream);
/* For one more stream of the run, with tasks of its own. It is numbered when it begins. It must finish before
 * `first`, which collects the JIT files of all, and does only that if it never begins. */
NEVER_NULL struct collector *collector_beside(struct collector *first);
void collector_free(struct collector *collector);

/* For the source to keep up to date; it also has the files that are held, and the JIT files. */
NEVER_NULL struct tasks *collector_tasks(struct collector *collector);
NEVER_NULL struct interpreters *collector_interpreters(struct collector *collector);

/* Adds a sentence to the header's notes, before collector_begin writes it. */
PRINTF_LIKE(2) void collector_note(struct collector *collector, const char *format, ...);
void collector_begin(struct collector *collector, const struct profile_header *header);

/* A copy of `count` words, which need not be aligned, for a snapshot. It holds until the next call. */
const uint64_t *collector_align_chain(struct collector *collector, const void *words, size_t count);

void collector_add(struct collector *collector, const struct raw_sample *sample);
/* The two halves of that, for a sample whose weight is known only later. The frames are outermost first, and
 * hold until the next call; they are NULL if the sample is to be dropped. */
struct stored_frame *collector_frames(struct collector *collector, const struct raw_sample *raw,
                                      struct stored_sample *sample, size_t *count);
void collector_store(struct collector *collector, const struct stored_frame *frames, size_t count,
                     struct stored_sample sample);
/* Time that no sample stands for, in a stream that is not of CPU time. */
void collector_count_unsampled(struct collector *collector, uint64_t ns);
void collector_count_lost(struct collector *collector, uint64_t samples);
void collector_count_throttled(struct collector *collector);
/* The CPU time in which the event had a counter, or UNMEASURED, and the part of it in which sampling was
 * paused. */
void collector_count_time(struct collector *collector, uint64_t running_ns, uint64_t throttled_ns);

/* Writes the samples that it holds, if the oldest is half a second old. */
void collector_tick(struct collector *collector);

/* Writes the rest. `cpu_ns` is the CPU time of all that was sampled, or UNMEASURED. */
void collector_finish(struct collector *collector, uint64_t cpu_ns);

/* Then: hands the files that were mapped to the session, for sealing. */
void collector_hold_files(struct collector *collector, struct session *session);

/* Shows each sample to `inspect` before it is unwound, for tests and benchmarks of the unwinder. */
typedef void inspect_function(void *context, const struct code_space *space, const struct snapshot *snapshot);
void collector_inspect(struct collector *collector, inspect_function *inspect, void *context);
