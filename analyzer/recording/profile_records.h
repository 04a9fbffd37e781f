/* A run's profile records as they are stored: addresses, not names, and samples still compressed. */
#pragma once

#include "common/base/map.h"
#include "common/samples/block.h"
#include "common/samples/stream.h"

/* A `samples` record, within the recording's file. */
struct stored_block {
    const char *bytes;
    size_t size;
};

/* A `profile` record, with the `samples` and the `profile_end` of its stream. */
struct stored_stream {
    enum stream_kind kind; /* STREAM_KINDS for one that a later release recorded */
    enum weight_unit unit;
    const char *event, *source; /* never NULL */
    uint64_t rate_hz, period;   /* or UNMEASURED */
    bool kernel;                /* time in the kernel has frames */
    string_list notes, end_notes;
    VEC(struct stored_block) blocks;
    uint64_t samples, lost, throttled;               /* 0 if the stream has no end */
    uint64_t unsampled_ns, throttled_ns, running_ns; /* or UNMEASURED */
};

struct stored_thread {
    uint64_t t;
    uint32_t pid, tid;
    const char *name; /* or NULL */
};

/* A `thread_time` record. The rest of the thread's life was spent blocked. */
struct thread_time {
    uint64_t t, life_ns, running_ns, ready_ns;
    uint32_t pid, tid;
};

struct stored_symbol {
    const char *name;
    uint64_t address, size_bytes;
};
typedef VEC(struct stored_symbol) stored_symbol_list;

/* A `function` record, or a method that a `jit` record tells of. */
struct stored_function {
    const char *language, *name, *file; /* any may be NULL */
    uint32_t line;
};

/* One of the calls at a sampled address of a compiled method. */
struct stored_call {
    uint64_t offset;
    uint32_t function, line; /* an index into the method's `functions` */
};

struct stored_method {
    struct stored_symbol symbol;
    uint32_t pid;
    uint64_t t;       /* of loading, or UNMEASURED */
    const char *code; /* within the recording's file, or NULL */
    size_t code_bytes;
    VEC(struct stored_function) functions; /* itself, then those that were inlined; or none */
    VEC(struct stored_call) calls;         /* by offset, and outermost first */
};

struct stored_span {
    uint64_t t, end_t;
    uint32_t pid, tid;
    const char *name;
};

/* Each list is in the recording's order. */
struct profile_records {
    VEC(struct stored_stream) streams; /* by number; empty if the run was not profiled */
    VEC(struct stored_thread) threads;
    VEC(struct thread_time) thread_times;
    stored_symbol_list kernel_symbols, vdso_symbols;
    VEC(struct stored_method) jit;
    VEC(struct stored_span) spans;
    VEC(struct stored_function) functions;
    struct int_map function_by_id; /* an index */
};

/* As sample_block_unpack. It also refuses a record that is far too small for the rows that it claims. */
MUST_CHECK bool stored_block_unpack(const struct stored_block *stored, struct sample_block *block);

void profile_records_free(struct profile_records *records);
