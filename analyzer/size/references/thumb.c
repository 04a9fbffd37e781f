/* The Thumb instructions that make or use an address. Of the others, only what they overwrite. */
#include "analyzer/size/references/arm.h"

/* Literals count from the PC without its second bit. */
static uint64_t literal_base(const struct tracker *t)
{
    return (t->pc + 4) & ~(uint64_t)3;
}

/* Execute-only code for Cortex-M0 has neither literals nor movt: it shifts in one byte at a time. */
static void move_byte(struct tracker *t, unsigned target, uint32_t value, struct cursor *code)
{
    struct cursor ahead = *code;
    track_forget(t, target);
    for (unsigned i = 0; i < 3; i++) {
        uint32_t shift = cursor_number(&ahead, 2);
        uint32_t add = cursor_number(&ahead, 2);
        if (shift != (0x0200 | target << 3 | target) || add >> 8 != (0x30 | target))
            return;
        value = value << 8 | bit_field(add, 0, 8);
    }
    *code = ahead;
    track_set(t, target, VALUE_ADDRESS, value, false);
}

static void compute_or_jump(struct tracker *t, uint32_t bits, bool is_conditional)
{
    unsigned target = bit_field(bits, 7, 1) << 3 | bit_field(bits, 0, 3);
    unsigned source = bit_field(bits, 3, 4);
    unsigned operation = bit_field(bits, 6, 4);
    if (bits < 0x4400) {
        if (operation != 8 && operation != 10 && operation != 11) /* tst, cmp, cmn */
            track_forget(t, bit_field(bits, 0, 3));
    } else if (bits >> 8 == 0x44) {
        track_add_registers(t, target, target, source);
        arm_jump_if_pc(t, target, ARM_PC, is_conditional);
    } else if (bits >> 8 == 0x46) {
        track_copy(t, target, source);
        arm_jump_if_pc(t, target, source, is_conditional);
    } else if (bits >= 0x4780) { /* blx */
        track_call(t, ARM_RESULTS);
    } else if (bits >= 0x4700) { /* bx */
        arm_jump_if_pc(t, ARM_PC, source, is_conditional);
    }
}

static void miscellaneous(struct tracker *t, uint32_t bits, bool is_conditional)
{
    if ((bits & 0xf500) == 0xb100) { /* cbz, cbnz */
        track_branch(t, t->pc + 4 + (bit_field(bits, 9, 1) << 6 | bit_field(bits, 3, 5) << 1), true);
    } else if ((bits & 0xf700) == 0xb200) { /* extensions and reversals */
        track_forget(t, bit_field(bits, 0, 3));
    } else if ((bits & 0xfe00) == 0xbc00) { /* pop */
        track_forget_all(t, bit_field(bits, 0, 8));
        if (bit_field(bits, 8, 1))
            track_return(t, is_conditional);
    } else if (bits >> 8 == 0xbf && bit_field(bits, 0, 4)) { /* it */
        t->conditional_left = 4 - (unsigned)__builtin_ctz(bits);
    }
}

static void decode_short(struct tracker *t, uint32_t bits, struct cursor *code, bool is_conditional)
{
    unsigned low = bit_field(bits, 0, 3), base = bit_field(bits, 3, 3), high = bit_field(bits, 8, 3);
    uint64_t byte = bit_field(bits, 0, 8);
    bool loads = bit_field(bits, 11, 1);
    if (bits < 0x0040) { /* movs */
        track_copy(t, low, base);
    } else if (bits < 0x1c00) {
        track_forget(t, low);
    } else if (bits < 0x2000) {
        track_add(t, low, base, signed_by(bits < 0x1e00, bit_field(bits, 6, 3)));
    } else if (bits < 0x2800) {
        move_byte(t, high, byte, code);
    } else if (bits < 0x3000) { /* cmp */
        return;
    } else if (bits < 0x4000) {
        track_add(t, high, high, signed_by(bits < 0x3800, byte));
    } else if (bits < 0x4800) {
        compute_or_jump(t, bits, is_conditional);
    } else if (bits < 0x5000) {
        track_literal(t, high, literal_base(t) + 4 * byte, true);
    } else if (bits < 0x6000) {
        track_indexed_access(t, base, bit_field(bits, 6, 3));
        track_forget_all(t, (uint32_t)(bits >= 0x5600) << low);
    } else if (bits < 0x9000) {
        track_access(t, base, bit_field(bits, 6, 5) * (bits < 0x7000 ? 4 : bits < 0x8000 ? 1 : 2));
        track_forget_all(t, (uint32_t)loads << low);
    } else if (bits >> 11 == 0x14) { /* adr */
        track_set(t, high, VALUE_ADDRESS, literal_base(t) + 4 * byte, true);
    } else if (bits < 0xb000) { /* relative to SP */
        track_forget_all(t, (uint32_t)loads << high);
    } else if (bits < 0xc000) {
        miscellaneous(t, bits, is_conditional);
    } else if (bits < 0xd000) { /* ldm, stm */
        track_forget_all(t, 1U << high | (loads ? byte : 0));
    } else if (bits < 0xde00) {
        track_branch(t, t->pc + 4 + 2 * signed_field(bits, 0, 8), true);
    } else if (bits < 0xdf00) { /* udf */
        track_return(t, false);
    } else if (bits >= 0xe000) {
        track_branch(t, t->pc + 4 + 2 * signed_field(bits, 0, 11), is_conditional);
    }
}

static void branch(struct tracker *t, uint32_t bits, bool is_conditional)
{
    uint64_t sign = bit_field(bits, 26, 1), first = bit_field(bits, 13, 1), second = bit_field(bits, 11, 1);
    uint64_t low = bit_field(bits, 0, 11) << 1;
    uint64_t near = sign << 20 | second << 19 | first << 18 | bit_field(bits, 16, 6) << 12 | low;
    uint64_t far = sign << 24 | (uint64_t)(first == sign) << 23 | (uint64_t)(second == sign) << 22 |
                   bit_field(bits, 16, 10) << 12 | low;
    bool stays_thumb = bit_field(bits, 12, 1);
    uint64_t target = (stays_thumb ? t->pc + 4 : literal_base(t)) + sign_extended(far, 25);
    if (bit_field(bits, 14, 1)) {
        track_refer(t, target, REFERENCES_BRANCHES);
        track_call(t, ARM_RESULTS);
    } else if (stays_thumb) {
        track_branch(t, target, is_conditional);
    } else if (bit_field(bits, 22, 4) < 14) {
        track_branch(t, t->pc + 4 + sign_extended(near, 21), true);
    } else if (bits == 0xf3af8000) {
        t->is_padding = true;
    } else if (bits >> 21 == 0x79f) { /* mrs */
        track_forget(t, bit_field(bits, 8, 4));
    }
}

static void compute_with_constant(struct tracker *t, uint32_t bits)
{
    unsigned target = bit_field(bits, 8, 4), base = bit_field(bits, 16, 4);
    uint64_t constant = bit_field(bits, 26, 1) << 11 | bit_field(bits, 12, 3) << 8 | bit_field(bits, 0, 8);
    uint32_t operation = bits >> 16 & 0xfbf0;
    bool is_plain = operation == 0xf200 || operation == 0xf2a0; /* addw, subw */
    bool adds = !bit_field(bits, 23, 1);
    if (operation == 0xf240) /* movw */
        track_set(t, target, VALUE_LOW, base << 12 | constant, false);
    else if (operation == 0xf2c0) /* movt */
        track_insert(t, target, base << 12 | constant, 16);
    else if (is_plain && base == ARM_PC)
        track_set(t, target, VALUE_ADDRESS, literal_base(t) + signed_by(adds, constant), true);
    else if (is_plain || ((operation == 0xf100 || operation == 0xf1a0) && constant < 0x100))
        track_add(t, target, base, signed_by(adds, constant));
    else if ((operation == 0xf100 || operation == 0xf1a0) && constant >= 0x400)
        track_add(t, target, base, signed_by(adds, rotated_right(0x80 | (constant & 0x7f), constant >> 7)));
    else
        track_forget(t, target);
}

static void transfer_one(struct tracker *t, uint32_t bits, bool is_conditional)
{
    unsigned target = bit_field(bits, 12, 4), base = bit_field(bits, 16, 4);
    bool loads = bit_field(bits, 20, 1), is_word = bit_field(bits, 21, 2) == 2,
         is_long = bit_field(bits, 23, 1);
    if (base == ARM_PC) {
        track_literal(t, target, literal_base(t) + signed_by(is_long, bit_field(bits, 0, 12)), is_word);
    } else {
        if (is_long)
            track_access(t, base, bit_field(bits, 0, 12));
        else if (!bit_field(bits, 4, 8))
            track_indexed_access(t, base, bit_field(bits, 0, 4));
        else if (bit_field(bits, 10, 2) == 3)
            track_access(t, base, signed_by(bit_field(bits, 9, 1), bit_field(bits, 0, 8)));
        track_forget_all(t, (uint32_t)loads << target | (uint32_t)(!is_long && (bits & 0x100)) << base);
    }
    if (loads && is_word)
        arm_jump_if_pc(t, target, base, is_conditional);
}

/* Of two registers, or of one of the floating-point unit. */
static void transfer_wide(struct tracker *t, uint32_t bits)
{
    unsigned base = bit_field(bits, 16, 4);
    uint64_t offset = signed_by(bit_field(bits, 23, 1), 4 * bit_field(bits, 0, 8));
    if (base == ARM_PC)
        track_refer(t, literal_base(t) + offset, REFERENCES_RELATIVE);
    else if (bit_field(bits, 24, 1))
        track_access(t, base, offset);
    track_forget_all(t, bit_field(bits, 21, 1) << base);
}

static void decode_long(struct tracker *t, uint32_t bits, bool is_conditional)
{
    uint32_t loads = bit_field(bits, 20, 1);
    unsigned first = bit_field(bits, 12, 4), second = bit_field(bits, 8, 4), base = bit_field(bits, 16, 4);
    if ((bits & 0xf8008000) == 0xf0008000) {
        branch(t, bits, is_conditional);
    } else if ((bits & 0xf8000000) == 0xf0000000) {
        compute_with_constant(t, bits);
    } else if ((bits & 0xfe000000) == 0xf8000000) {
        transfer_one(t, bits, is_conditional);
    } else if ((bits & 0xfff0ffe0) == 0xe8d0f000) { /* tbb, tbh */
        track_indirect_jump(t, is_conditional);
    } else if ((bits & 0xfe400000) == 0xe8400000) { /* ldrd, strd, and the exclusive ones */
        transfer_wide(t, bits);
        track_forget_all(t, loads << first | loads << second);
    } else if ((bits & 0xfe400000) == 0xe8000000) { /* ldm, stm */
        track_forget_all(t, (loads ? bit_field(bits, 0, 16) : 0) | bit_field(bits, 21, 1) << base);
        if (loads && bit_field(bits, ARM_PC, 1))
            track_return(t, is_conditional);
    } else if ((bits & 0xff200e00) == 0xed000a00) { /* vldr, vstr */
        transfer_wide(t, bits);
    } else if ((bits & 0xffe0f0f0) == 0xeb000000) {
        track_add_registers(t, second, base, bit_field(bits, 0, 4));
    } else if ((bits & 0xee000000) == 0xea000000) { /* arithmetic; a long product has two results */
        track_forget_all(t, 1U << second | (uint32_t)(bits >> 23 == 0x1f7) << first);
    } else if ((bits & 0xef100010) == 0xee100010) { /* mrc, vmov */
        track_forget(t, first);
    }
}

void thumb_decode(struct tracker *t, struct cursor *code)
{
    uint32_t bits = cursor_number(code, 2);
    bool is_long = bits >= 0xe800;
    bits = is_long ? bits << 16 | cursor_number(code, 2) : bits;
    bool is_conditional = t->conditional_left > 0;
    t->conditional_left -= is_conditional;
    track_set(t, ARM_PC, VALUE_HIGH, t->pc + 4, true);
    if (code->failed || bits == 0 || bits == 0xbf00 || bits == 0x46c0 ||
        bits == 0xd4d4) /* the last is lld's */
        t->is_padding = true;
    else if (is_long)
        decode_long(t, bits, is_conditional);
    else
        decode_short(t, bits, code, is_conditional);
}
