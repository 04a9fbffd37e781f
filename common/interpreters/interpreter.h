/* Reads the call stack of one thread of an interpreter. The readers call no library, allocate nothing and
 * use little stack, so a signal handler may run them. They trust nothing that they read: every walk is
 * bounded, and what does not add up is reported as torn. */
#pragma once

#include "common/interpreters/memory.h"

enum { INTERPRETER_MAX_FRAMES = 8192, FUNCTION_NAME_BYTES = 256, FUNCTION_FILE_BYTES = 1024 };

/* How many of the innermost frames a reader announces its reads for. The outer ones seldom change. */
enum { FRAMES_EXPECTED = 64 };

struct interpreted_frame {
    /* Frames with equal fingerprints are of one function. A freed function's address is soon another's,
     * so this covers more than addresses. */
    uint64_t fingerprint;
    /* Where the frame lies among the native ones. At most one is not 0. */
    uint64_t stack_address;   /* on the native stack, within the call of the interpreter that runs it */
    uint64_t native_function; /* the C function that it stands for */
    uint64_t position;        /* within the function: equal ones are on one line */
    uint64_t code, method;    /* the reader's own */
};

enum stack_state {
    STACK_WHOLE,
    STACK_CUT, /* only the innermost INTERPRETER_MAX_FRAMES */
    STACK_TORN,
};

struct interpreted_stack {
    size_t count;
    struct interpreted_frame frames[INTERPRETER_MAX_FRAMES]; /* innermost first */
};

/* Longer texts are cut. */
struct function_description {
    char name[FUNCTION_NAME_BYTES];
    char file[FUNCTION_FILE_BYTES]; /* as the interpreter has it; empty for a function in C */
    uint32_t line;                  /* of its definition, or 0 */
};

/* What is known of a loaded interpreter before it runs. */
struct interpreter_image {
    uint32_t major, minor;
    uint64_t (*symbol)(const char *name); /* the address of what it exports, or 0 */
    uint64_t data_start, data_end;        /* its initialised variables */
};

struct interpreter {
    const struct interpreter_reader *reader;
    const void *layout;
    uint64_t data_start, data_end;
    uint64_t landmark; /* an address that the reader has found, and keeps */
};

/* A `thread` is the address of the interpreter's own state of one: a PyThreadState, or Ruby's execution
 * context. That thread must not run while it is read. */
struct interpreter_reader {
    const char *language; /* also the name of the runtime */
    const char *versions; /* that it reads, for a message */
    /* Sets `layout`, or returns false if it does not know this version or build. */
    bool (*attach)(struct interpreter *interpreter, struct memory *memory,
                   const struct interpreter_image *image);
    /* For finding a thread among candidates. NULL where the interpreter can be asked for it. */
    bool (*is_thread)(const struct interpreter *interpreter, struct memory *memory, uint64_t thread);
    /* Appends to an empty stack. Of a torn one, no frame is to be believed. */
    enum stack_state (*walk)(const struct interpreter *interpreter, struct memory *memory, uint64_t thread,
                             struct interpreted_stack *stack);
    /* False if the frame turns out to be none. */
    bool (*describe)(struct interpreter *interpreter, struct memory *memory,
                     const struct interpreted_frame *frame, struct function_description *description);
    /* The line that the frame is at, or 0. */
    uint32_t (*line)(const struct interpreter *interpreter, struct memory *memory,
                     const struct interpreted_frame *frame);
};

extern const struct interpreter_reader python_reader, ruby_reader;

/* Adds a word to a fingerprint. */
static inline uint64_t fingerprint_add(uint64_t fingerprint, uint64_t word)
{
    fingerprint = (fingerprint ^ word) * 0x9e3779b97f4a7c15U;
    return fingerprint ^ fingerprint >> 32;
}
