/* What the timer's signal handler does: send the registers and a copy of the stack to the launcher. */
#pragma once

#include "preload/interpreter.h"
#include "preload/shim.h"

#include <ucontext.h>

enum { SAMPLE_COPY_BYTES = OWN_MEMORY_MOST_BYTES, SAMPLE_RECORD_BYTES = 1 << 20 };

/* One for each thread, in mapped memory: the handler may be running on a small stack. */
struct sampling_state {
    int tid;
    uint64_t cpu_ns; /* the thread's clock at its last sample */
    struct packer packer;
    char copy[SAMPLE_COPY_BYTES], record[SAMPLE_RECORD_BYTES];
    struct interpreter_thread interpreter;
};

void timer_sample_start_process(void);
void timer_sample_start_thread(struct sampling_state *state);

/* Sends `timer_sample`, after `timer_files` if the loader's list of files has changed. */
void timer_sample_take(struct sampling_state *state, const ucontext_t *context);
