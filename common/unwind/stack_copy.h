/* Bounded reads of a snapshot's stack, for both of the unwinder's engines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct stack_copy {
    const char *bytes;
    uint64_t start, size;
    uint64_t innermost_fp;
    uint64_t missed; /* the last address that was asked for in vain, or 0 */
};

static inline bool stack_copy_read(struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    enum { RED_ZONE_BYTES = 128 };
    uint64_t offset = address - stack->start;
    if (offset < stack->size && stack->size - offset >= sizeof *word) {
        memcpy(word, stack->bytes + offset, sizeof *word);
        return true;
    }
    /* In an epilogue, CFI still names the slots of registers that have been popped. They are below the
     * copy, and the one that matters is back in the frame pointer. */
    if (stack->start - address - 1 < RED_ZONE_BYTES) {
        *word = stack->innermost_fp;
        return true;
    }
    stack->missed = address;
    return false;
}
