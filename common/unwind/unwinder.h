/* Turns a thread's registers and a copy of its stack into the addresses of its callers. It touches
 * no process, and trusts nothing in the copy. */
#pragma once

#include "common/unwind/machine.h"
#include "common/unwind/space.h"

enum { UNWIND_MAX_FRAMES = 8192 };

struct snapshot {
    struct registers registers;
    const char *stack; /* from the stack pointer upward */
    size_t stack_bytes;
    /* The kernel's own walk of the frame pointers, if any: the pc, then return addresses. It can follow
     * a runtime from one stack to another, where the copy cannot. */
    const uint64_t *chain;
    size_t chain_count;
    bool chain_is_cut;
};

struct unwound_frame {
    uint64_t address;               /* run-time; a return address is already less 1 */
    const struct code_range *range; /* NULL only for an innermost frame in no known mapping */
    uint64_t sp;                    /* the frame's lowest address; 0 if it is from the kernel's chain */
};

enum unwind_end {
    UNWIND_ROOT,
    UNWIND_CUT,      /* the next caller is beyond the copy */
    UNWIND_SWITCHED, /* the next caller is on some other stack, or a frame pointer was none */
    UNWIND_UNMAPPED, /* the next caller is in no known mapping */
    UNWIND_BROKEN,
};

struct unwound {
    const struct unwound_frame *frames; /* innermost first; they hold until the next walk */
    size_t count;                       /* at least 1 */
    enum unwind_end end;
};

enum unwind_method {
    UNWIND_CACHED,    /* cached rules, and libunwind for the rows that they cannot express */
    UNWIND_LIBUNWIND, /* libunwind for every row: the reference */
};

struct unwinder;

NEVER_NULL struct unwinder *unwinder_new(enum unwind_method method);
void unwinder_free(struct unwinder *unwinder);

/* A space must not be freed and another made at its address while the unwinder lives: clear it instead. */
struct unwound unwinder_walk(struct unwinder *unwinder, const struct code_space *space,
                             const struct snapshot *snapshot);

/* The same from the snapshot's chain alone. */
struct unwound unwinder_follow_chain(struct unwinder *unwinder, const struct code_space *space,
                                     const struct snapshot *snapshot);
