/* Reads the Python or Ruby frames of a blocked thread, from outside. Only that thread changes them. */
#pragma once

#include "common/interpreters/interpreter.h"
#include "launcher/sampler/interpreters.h"

/* What is known of one program. A zeroed one is ready for use. */
struct remote_interpreter {
    struct interpreter interpreter; /* without a reader if the program has none that can be read */
    const struct interpreter_kind *kind;
    uint64_t code, searched_changes;
    struct int_map frame_by_fingerprint; /* with its position: an index, plus 1 */
    VEC(struct known_frame {
        uint32_t function;
        uint32_t line;
        char *name;
    })
    frames;
};

/* What is known of one thread. */
struct remote_thread_state {
    uint64_t address;
    uint32_t failures;
};

/* Serves any number of programs. */
struct remote_frames {
    struct interpreters *interpreters;
    struct int_map kind_by_file; /* by an index in the mapped files: one in the table of kinds, plus 1 */
    struct interpreted_stack walked;
    VEC(struct named_frame) frames;
    struct named_stack stack;
    const char *innermost[2]; /* the names of its first frames, or NULL */
};

/* NULL if the thread has no such frames. They hold until the next call. */
const struct named_stack *remote_frames_read(struct remote_frames *reader, struct remote_interpreter *program,
                                             struct remote_thread_state *thread,
                                             const struct process *process, const struct snapshot *snapshot,
                                             struct memory *memory);

void remote_interpreter_free(struct remote_interpreter *program);
void remote_frames_free(struct remote_frames *reader);
