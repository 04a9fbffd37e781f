/* What the timer's signal handler does: send the registers and a copy of the stack to the launcher. */
#pragma once

#include "preload/fast_clock.h"
#include "preload/interpreter.h"
#include "preload/own_memory.h"
#include "preload/shim.h"

#include <ucontext.h>

enum { SAMPLE_COPY_BYTES = OWN_MEMORY_MOST_BYTES, SAMPLE_RECORD_BYTES = 1 << 20, SAMPLE_CHAIN_WORDS = 128 };

/* One for each thread, in mapped memory: the handler may be running on a small stack. */
struct sampling_state {
    int tid;
    uint64_t cpu_ns;   /* how much of the thread's CPU time has been weighed */
    uint64_t owed_ns;  /* of that, what was weighed at ticks that were skipped */
    int64_t budget_ns; /* how long samples may take before ticks are skipped */
    struct fast_clock clock;
    bool by_fast_clock; /* the tick in hand is */
    struct packer packer;
    uint64_t chain[SAMPLE_CHAIN_WORDS];
    char copy[SAMPLE_COPY_BYTES], record[SAMPLE_RECORD_BYTES];
    struct interpreter_thread interpreter;
};

void timer_sample_start_process(void);
void timer_sample_start_thread(struct sampling_state *state);

/* Sends `timer_sample`, after `timer_files` if the loader's list of files has changed. */
void timer_sample_take(struct sampling_state *state, const ucontext_t *context);

/* The steps of that, for samples of other kinds. */

/* The loader appends to its list, so any new file changes the entry that was last. */
struct files_sent {
    const struct link_map *_Atomic last;
    _Atomic uint64_t last_hash;
};

void sample_send_files(struct sampling_state *state, struct files_sent *sent, const char *type);
struct packer *sample_begin(struct sampling_state *state, const char *type);
/* Completes what sample_begin started. False if it did not fit in the ring. */
bool sample_send(struct sampling_state *state, const ucontext_t *context, uint64_t weight,
                 size_t stack_bytes);
