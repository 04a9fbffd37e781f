/* Adds a Python or Ruby thread's own frames to a sample. They can only be read at the sample's moment, and
 * by the thread itself: calls within the language leave nothing on the native stack for the kernel to copy.
 */
#pragma once

#include "common/interpreters/interpreter.h"
#include "common/wire/interpreted.h"
#include "common/wire/pack.h"
#include "preload/memory_cache.h"

enum { KNOWN_FACTS = 4096 };

/* One for each thread. It starts zeroed, and only the pages that a stack needs are ever touched. */
struct interpreter_thread {
    struct interpreter interpreter;
    struct function_description description;
    char folder[FUNCTION_FILE_BYTES];
    /* What fingerprints were last found to mean: a function's key, or with a position, a line. */
    struct known_fact {
        uint64_t fingerprint, value;
    } known[KNOWN_FACTS];
    struct memory_cache cache;
    struct interpreted_stack stack;
    struct sent_frame sent[INTERPRETER_MAX_FRAMES];
};

/* True if the process has an interpreter whose frames can be read. The first call looks for one, and tells
 * the launcher what it found; it may use the loader, so it belongs in the constructor. */
bool interpreter_start(void);

/* Adds the map `interpreter` to the calling thread's sample, if interpreter_start was true. Returns false if
 * the thread, which is at `pc`, has nothing on its native stack that would be shown. */
bool interpreter_pack_frames(struct interpreter_thread *thread, int tid, uint64_t pc, struct packer *p);

/* Before this process executes another program, which perf events must be ready to sample. */
void interpreter_leaving(void);

/* The sample did not reach the launcher, and nor did the functions that it named. */
void interpreter_sample_lost(struct interpreter_thread *thread);
