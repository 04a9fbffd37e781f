/* The RISC-V instructions that make or use an address. Of the others, only what they overwrite. */
#include "analyzer/size/references/tracker.h"

enum { ZERO = 0, RA = 1, SP = 2, GP = 3, T0 = 5, RESULTS = 3 << 10, FIRST_COMPRESSED = 8 };

enum {
    LOAD = 0x03,
    LOAD_FP = 0x07,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    STORE = 0x23,
    STORE_FP = 0x27,
    ATOMIC = 0x2f,
    OP = 0x33,
    LUI = 0x37,
    OP_32 = 0x3b,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
};

static void jump(struct tracker *t, unsigned link, uint64_t target)
{
    if (link == ZERO) {
        track_branch(t, target, false);
    } else {
        track_refer(t, target, REFERENCES_BRANCHES);
        track_call(t, RESULTS | 1U << link);
    }
}

static void jump_by_register(struct tracker *t, unsigned link, unsigned base, uint64_t offset)
{
    if (track_kind(t, base) == VALUE_HIGH) {
        track_forget(t, base);
        jump(t, link, t->now.values[base] + offset);
    } else if (link != ZERO) {
        track_call(t, RESULTS | 1U << link);
    } else {
        (base == RA || base == T0 ? track_return : track_indirect_jump)(t, false);
    }
}

static void decode_long(struct tracker *t, uint32_t bits)
{
    unsigned target = bit_field(bits, 7, 5), base = bit_field(bits, 15, 5), opcode = bit_field(bits, 0, 7);
    uint64_t offset = signed_field(bits, 20, 12), sign = signed_field(bits, 31, 1);
    switch (opcode) {
    case LUI:
    case AUIPC:
        track_set(t, target, VALUE_HIGH, (signed_field(bits, 12, 20) << 12) + (opcode == AUIPC ? t->pc : 0),
                  opcode == AUIPC);
        break;
    case OP_IMM:
        if (bit_field(bits, 12, 3) == 0)
            track_add(t, target, base, offset);
        else
            track_forget(t, target);
        break;
    case LOAD:
    case LOAD_FP:
        track_access(t, base, offset);
        track_forget_all(t, (uint32_t)(opcode == LOAD) << target);
        break;
    case STORE:
    case STORE_FP:
        track_access(t, base, signed_field(bits, 25, 7) << 5 | target);
        break;
    case BRANCH:
        track_branch(t,
                     t->pc + (sign << 12 | bit_field(bits, 7, 1) << 11 | bit_field(bits, 25, 6) << 5 |
                              bit_field(bits, 8, 4) << 1),
                     true);
        break;
    case JAL:
        jump(t, target,
             t->pc + (sign << 20 | bit_field(bits, 12, 8) << 12 | bit_field(bits, 20, 1) << 11 |
                      bit_field(bits, 21, 10) << 1));
        break;
    case JALR:
        jump_by_register(t, target, base, offset);
        break;
    case SYSTEM:
        track_forget(t, target);
        if (bits == 0x30200073 || bits == 0x10200073 || bits == 0x00100073) /* mret, sret, ebreak */
            track_return(t, false);
        break;
    case OP:
    case OP_32:
    case OP_IMM_32:
    case ATOMIC:
        track_forget(t, target);
        break;
    default:
        break;
    }
}

static void compressed_transfer(struct tracker *t, uint32_t bits, unsigned function)
{
    bool is_64_bit = t->function->is_64_bit;
    bool is_double = function % 4 == 1 || (function % 4 == 3 && is_64_bit);
    uint64_t rest =
        is_double ? bit_field(bits, 5, 2) << 6 : bit_field(bits, 5, 1) << 6 | bit_field(bits, 6, 1) << 2;
    if (function % 4)
        track_access(t, FIRST_COMPRESSED + bit_field(bits, 7, 3), bit_field(bits, 10, 3) << 3 | rest);
    if (function == 0 || function == 2 || (function == 3 && is_64_bit))
        track_forget(t, FIRST_COMPRESSED + bit_field(bits, 2, 3));
}

static void compressed_constant(struct tracker *t, uint32_t bits, unsigned function)
{
    unsigned target = bit_field(bits, 7, 5);
    uint64_t sign = signed_field(bits, 12, 1), constant = sign << 5 | bit_field(bits, 2, 5);
    if (function == 0) /* c.addi */
        track_add(t, target, target, constant);
    else if (function == 5 || (function == 1 && !t->function->is_64_bit)) /* c.j, c.jal */
        jump(t, function == 1 ? RA : ZERO,
             t->pc + (sign << 11 | bit_field(bits, 8, 1) << 10 | bit_field(bits, 9, 2) << 8 |
                      bit_field(bits, 6, 1) << 7 | bit_field(bits, 7, 1) << 6 | bit_field(bits, 2, 1) << 5 |
                      bit_field(bits, 11, 1) << 4 | bit_field(bits, 3, 3) << 1));
    else if (function >= 6) /* c.beqz, c.bnez */
        track_branch(t,
                     t->pc + (sign << 8 | bit_field(bits, 5, 2) << 6 | bit_field(bits, 2, 1) << 5 |
                              bit_field(bits, 10, 2) << 3 | bit_field(bits, 3, 2) << 1),
                     true);
    else if (function == 3 && target != SP) /* c.lui */
        track_set(t, target, VALUE_HIGH, constant << 12, false);
    else
        track_forget(t, function == 4 ? FIRST_COMPRESSED + target % 8 : target);
}

static void compressed_registers(struct tracker *t, uint32_t bits, unsigned function)
{
    unsigned target = bit_field(bits, 7, 5), source = bit_field(bits, 2, 5);
    bool adds_or_links = bit_field(bits, 12, 1);
    if (function == 4 && source == ZERO && target == ZERO) /* c.ebreak */
        track_return(t, false);
    else if (function == 4 && source == ZERO)
        jump_by_register(t, adds_or_links ? RA : ZERO, target, 0);
    else if (function == 4 && !adds_or_links)
        track_copy(t, target, source);
    else if (function == 0 || function == 2 || function == 4 || (function == 3 && t->function->is_64_bit))
        track_forget(t, target);
}

void riscv_decode(struct tracker *t, struct cursor *code)
{
    static void (*const quadrants[])(struct tracker *, uint32_t, unsigned) = {
        compressed_transfer, compressed_constant, compressed_registers};
    uint32_t bits = cursor_number(code, 2);
    bool is_long = bits % 4 == 3;
    bits |= is_long ? cursor_number(code, 2) << 16 : 0;
    /* The linker rewrites an address that is near either of these as an offset from it. */
    track_set(t, ZERO, VALUE_HIGH, 0, false);
    if (t->function->global_pointer)
        track_set(t, GP, VALUE_HIGH, t->function->global_pointer, true);
    if (code->failed || bits == 0 || bits == 0x0001 || bits == 0x00000013)
        t->is_padding = true;
    else if (is_long)
        decode_long(t, bits);
    else
        quadrants[bits % 4](t, bits, bit_field(bits, 13, 3));
}
