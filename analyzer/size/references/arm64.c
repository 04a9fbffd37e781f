/* The AArch64 instructions that make or use an address. Of the others, only what they overwrite. */
#include "analyzer/size/references/tracker.h"

enum { ZERO_OR_SP = 31, RESULTS = 0x3, PAGE_BYTES = 4096 };

static void branch(struct tracker *t, uint32_t bits)
{
    if ((bits & 0xfc000000) == 0x94000000) { /* bl */
        track_refer(t, t->pc + 4 * signed_field(bits, 0, 26), REFERENCES_BRANCHES);
        track_call(t, RESULTS);
    } else if ((bits & 0xfc000000) == 0x14000000) {
        track_branch(t, t->pc + 4 * signed_field(bits, 0, 26), false);
    } else if ((bits & 0xff000000) == 0x54000000 || (bits & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
        track_branch(t, t->pc + 4 * signed_field(bits, 5, 19), true);
    } else if ((bits & 0x7e000000) == 0x36000000) { /* tbz */
        track_branch(t, t->pc + 4 * signed_field(bits, 5, 14), true);
    } else if ((bits & 0xfee00000) == 0xd6000000) { /* br */
        track_indirect_jump(t, false);
    } else if ((bits & 0xfee00000) == 0xd6200000) { /* blr */
        track_call(t, RESULTS);
    } else if ((bits & 0xfe000000) == 0xd6000000 || (bits & 0xffe00000) == 0xd4200000) { /* ret, eret, brk */
        track_return(t, false);
    } else if ((bits & 0xfff00000) == 0xd5300000) { /* mrs */
        track_forget(t, bit_field(bits, 0, 5));
    }
}

static void compute_with_constant(struct tracker *t, uint32_t bits)
{
    unsigned target = bit_field(bits, 0, 5), lowest = 16 * bit_field(bits, 21, 2);
    uint64_t distance = signed_field(bits, 5, 19) << 2 | bit_field(bits, 29, 2);
    uint64_t offset = bit_field(bits, 10, 12) << 12 * bit_field(bits, 22, 1);
    if ((bits & 0x9f000000) == 0x90000000) /* adrp */
        track_set(t, target, VALUE_HIGH, (t->pc / PAGE_BYTES + distance) * PAGE_BYTES, true);
    else if ((bits & 0x9f000000) == 0x10000000) /* adr */
        track_set(t, target, VALUE_ADDRESS, t->pc + distance, true);
    else if ((bits & 0x3f800000) == 0x11000000) /* add, sub */
        track_add(t, target, bit_field(bits, 5, 5), bit_field(bits, 30, 1) ? -offset : offset);
    else if ((bits & 0xff800000) == 0xd2800000) /* movz */
        track_set(t, target, VALUE_LOW, bit_field(bits, 5, 16) << lowest, false);
    else if ((bits & 0xff800000) == 0xf2800000) /* movk */
        track_insert(t, target, bit_field(bits, 5, 16), lowest);
    else
        track_forget(t, target);
}

static void transfer(struct tracker *t, uint32_t bits)
{
    unsigned target = bit_field(bits, 0, 5), base = bit_field(bits, 5, 5), size = bit_field(bits, 30, 2);
    bool is_vector = bit_field(bits, 26, 1);
    uint32_t loads = !is_vector && bit_field(bits, 22, 2);
    if ((bits & 0x3b000000) == 0x18000000) {
        track_literal(t, is_vector ? ZERO_OR_SP : target, t->pc + 4 * signed_field(bits, 5, 19),
                      !is_vector && size == 1);
        return;
    }
    if ((bits & 0x3a000000) == 0x28000000) { /* a pair */
        track_access(t, base, signed_field(bits, 15, 7) << (2 + (is_vector ? size : size / 2)));
        loads = !is_vector && bit_field(bits, 22, 1);
        track_forget_all(t, loads << bit_field(bits, 10, 5) | bit_field(bits, 23, 1) << base);
    } else if ((bits & 0x3b000000) == 0x39000000) {
        track_access(t, base, bit_field(bits, 10, 12) << (is_vector && bit_field(bits, 23, 1) ? 4 : size));
    } else if ((bits & 0x3b200000) == 0x38000000) { /* unscaled, or with write-back */
        if (bit_field(bits, 10, 2) != 1)
            track_access(t, base, signed_field(bits, 12, 9));
        track_forget_all(t, bit_field(bits, 10, 1) << base);
    }
    track_forget_all(t, loads << target);
}

void arm64_decode(struct tracker *t, struct cursor *code)
{
    uint32_t bits = cursor_number(code, 4);
    if (bits == 0 || bits == 0xd503201f || bits == 0xd4d4d4d4) /* the last is lld's */
        t->is_padding = true;
    else if ((bits & 0x1c000000) == 0x10000000)
        compute_with_constant(t, bits);
    else if ((bits & 0x1c000000) == 0x14000000)
        branch(t, bits);
    else if ((bits & 0x0a000000) == 0x08000000)
        transfer(t, bits);
    else if ((bits & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        track_copy(t, bit_field(bits, 0, 5), bit_field(bits, 16, 5));
    else if ((bits & 0x0e000000) == 0x0a000000 && (bits & 0x1fe00000) != 0x1a400000) /* but for ccmp */
        track_forget(t, bit_field(bits, 0, 5));
    track_forget(t, ZERO_OR_SP);
}
