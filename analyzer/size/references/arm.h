/* What the ARM and Thumb instruction sets share. */
#pragma once

#include "analyzer/size/references/tracker.h"

enum { ARM_IP = 12, ARM_SP = 13, ARM_LR = 14, ARM_PC = 15, ARM_RESULTS = 0xf };

/* After a register got its value from `source`, or through it. */
static inline void arm_jump_if_pc(struct tracker *t, unsigned target, unsigned source, bool is_conditional)
{
    if (target == ARM_PC)
        (source == ARM_SP || source == ARM_LR ? track_return : track_indirect_jump)(t, is_conditional);
}

static inline uint32_t rotated_right(uint32_t value, unsigned bits)
{
    return value >> bits % 32 | value << -bits % 32;
}

static inline uint64_t signed_by(bool is_added, uint64_t offset)
{
    return is_added ? offset : -offset;
}
