/* The instructions of 32-bit ARM that make or use an address. Of the others, only what they overwrite. */
#include "analyzer/size/references/arm.h"

enum { ALWAYS = 14, UNCONDITIONAL_SPACE = 15 };
enum { OPERATION_SUB = 2, OPERATION_ADD = 4, OPERATION_TST = 8, OPERATION_CMN = 11, OPERATION_MOV = 13 };

struct fields {
    uint32_t bits;
    unsigned target, base;
    bool is_conditional, is_indexed_first, adds, writes_back, loads;
};

static void compute(struct tracker *t, struct fields f)
{
    unsigned operation = bit_field(f.bits, 21, 4);
    unsigned source = bit_field(f.bits, 0, 4);
    bool has_constant = bit_field(f.bits, 25, 1);
    bool is_unshifted = !has_constant && !bit_field(f.bits, 4, 8);
    uint64_t constant = rotated_right(bit_field(f.bits, 0, 8), 2 * bit_field(f.bits, 8, 4));
    if (operation >= OPERATION_TST && operation <= OPERATION_CMN)
        return;
    /* A stub of the PLT adds up its address in IP, a few bits at a time. */
    if (has_constant && operation == OPERATION_ADD && f.target == ARM_IP &&
        track_kind(t, f.base) == VALUE_HIGH && constant % 4096 == 0)
        track_set(t, ARM_IP, VALUE_HIGH, t->now.values[f.base] + constant, true);
    else if (has_constant && (operation == OPERATION_ADD || operation == OPERATION_SUB))
        track_add(t, f.target, f.base, signed_by(operation == OPERATION_ADD, constant));
    else if (is_unshifted && operation == OPERATION_ADD)
        track_add_registers(t, f.target, f.base, source);
    else if (is_unshifted && operation == OPERATION_MOV)
        track_copy(t, f.target, source);
    else
        track_forget(t, f.target);
    arm_jump_if_pc(t, f.target, source, f.is_conditional);
}

static void finish_transfer(struct tracker *t, struct fields f)
{
    if (f.writes_back || !f.is_indexed_first)
        track_forget(t, f.base);
    if (f.loads)
        track_forget(t, f.target);
}

static void transfer_word_or_byte(struct tracker *t, struct fields f)
{
    bool has_index = bit_field(f.bits, 25, 1);
    uint64_t offset = signed_by(f.adds, bit_field(f.bits, 0, 12));
    if (!has_index && f.base == ARM_PC && f.loads) {
        track_literal(t, f.target, t->now.values[ARM_PC] + offset, !bit_field(f.bits, 22, 1));
    } else {
        if (f.is_indexed_first && !has_index)
            track_access(t, f.base, offset);
        else if (f.is_indexed_first && !bit_field(f.bits, 4, 8))
            track_indexed_access(t, f.base, bit_field(f.bits, 0, 4));
        finish_transfer(t, f);
    }
    if (f.loads)
        arm_jump_if_pc(t, f.target, f.base, f.is_conditional);
}

static void transfer_half_or_double(struct tracker *t, struct fields f)
{
    if (f.is_indexed_first && bit_field(f.bits, 22, 1))
        track_access(t, f.base, signed_by(f.adds, bit_field(f.bits, 8, 4) << 4 | bit_field(f.bits, 0, 4)));
    finish_transfer(t, f);
    if ((f.bits & 0x001000f0) == 0x000000d0) /* ldrd */
        track_forget_all(t, 3U << f.target);
}

static void transfer_many(struct tracker *t, struct fields f)
{
    track_forget_all(t, (f.loads ? bit_field(f.bits, 0, 16) : 0) | (uint32_t)f.writes_back << f.base);
    if (f.loads && bit_field(f.bits, ARM_PC, 1))
        track_return(t, f.is_conditional);
}

static void branch(struct tracker *t, struct fields f, bool changes_to_thumb)
{
    uint64_t target = t->now.values[ARM_PC] + 4 * signed_field(f.bits, 0, 24);
    if (changes_to_thumb || bit_field(f.bits, 24, 1)) {
        track_refer(t, target + (changes_to_thumb ? 2 * bit_field(f.bits, 24, 1) : 0), REFERENCES_BRANCHES);
        track_call(t, ARM_RESULTS);
    } else {
        track_branch(t, target, f.is_conditional);
    }
}

void arm_decode(struct tracker *t, struct cursor *code)
{
    uint32_t bits = cursor_number(code, 4);
    unsigned condition = bit_field(bits, 28, 4);
    struct fields f = {bits,
                       .target = bit_field(bits, 12, 4),
                       .base = bit_field(bits, 16, 4),
                       .is_conditional = condition < ALWAYS,
                       .is_indexed_first = bit_field(bits, 24, 1),
                       .adds = bit_field(bits, 23, 1),
                       .writes_back = bit_field(bits, 21, 1),
                       .loads = bit_field(bits, 20, 1)};
    uint64_t half = (uint64_t)f.base << 12 | bit_field(bits, 0, 12);
    track_set(t, ARM_PC, VALUE_HIGH, t->pc + 8, true);
    if (bits == 0 || bits == 0xe320f000 || bits == 0xe1a00000 || bits == 0xd4d4d4d4) /* the last is lld's */
        t->is_padding = true;
    else if ((bits & 0x0e000000) == 0x0a000000)
        branch(t, f, condition == UNCONDITIONAL_SPACE);
    else if (condition == UNCONDITIONAL_SPACE)
        return;
    else if ((bits & 0x0ffffff0) == 0x012fff10) /* bx */
        arm_jump_if_pc(t, ARM_PC, bit_field(bits, 0, 4), f.is_conditional);
    else if ((bits & 0x0ffffff0) == 0x012fff30) /* blx */
        track_call(t, ARM_RESULTS);
    else if ((bits & 0x0ff000f0) == 0x07f000f0) /* udf */
        track_return(t, false);
    else if ((bits & 0x0ff00000) == 0x03000000) /* movw */
        track_set(t, f.target, VALUE_LOW, half, false);
    else if ((bits & 0x0ff00000) == 0x03400000) /* movt */
        track_insert(t, f.target, half, 16);
    else if ((bits & 0x0e0000f0) == 0x00000090) /* products, whose target is where others have their base */
        track_forget_all(t, 1U << f.base | (uint32_t)f.adds << f.target);
    else if ((bits & 0x0e000090) == 0x00000090)
        transfer_half_or_double(t, f);
    else if ((bits & 0x0c000000) == 0)
        compute(t, f);
    else if ((bits & 0x0e000010) == 0x06000010 || (bits & 0x0f100010) == 0x0e100010) /* media; mrc */
        track_forget(t, f.target);
    else if ((bits & 0x0c000000) == 0x04000000)
        transfer_word_or_byte(t, f);
    else if ((bits & 0x0e000000) == 0x08000000)
        transfer_many(t, f);
    else if ((bits & 0x0f200e00) == 0x0d000a00) /* vldr, vstr */
        track_access(t, f.base, signed_by(f.adds, 4 * bit_field(bits, 0, 8)));
}
