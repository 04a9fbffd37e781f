/* A decoder of x86-64 instructions that works out only their length and where their constants are.
 * That is a few table lookups, where a disassembler takes ten to a hundred times as long. */
#include "analyzer/size/references/references.h"

#include <endian.h>
#include <string.h>

enum { LONGEST_BYTES = 15, LOOK_AHEAD_BYTES = 32 };

/* What follows an opcode. The low bits are the size of its immediate operand. */
enum {
    IMMEDIATE_MASK = 0x0f,
    MODRM = 0x10,
    BRANCH = 0x20,
    IRREGULAR = 0x40, /* needs more than the table: see irregular_form */
    INVALID = 0x80,
};

/* clang-format off */
#define M MODRM
#define M1 (MODRM | 1)
#define M4 (MODRM | 4)
#define J1 (BRANCH | 1)
#define J4 (BRANCH | 4)
#define Q IRREGULAR
#define X INVALID
static const uint8_t one_byte_forms[256] = {
    M,  M,  M,  M,  1,  4,  X,  X,  M,  M,  M,  M,  1,  4,  X,  Q,  /* 00 */
    M,  M,  M,  M,  1,  4,  X,  X,  M,  M,  M,  M,  1,  4,  X,  X,  /* 10 */
    M,  M,  M,  M,  1,  4,  Q,  X,  M,  M,  M,  M,  1,  4,  Q,  X,  /* 20 */
    M,  M,  M,  M,  1,  4,  Q,  X,  M,  M,  M,  M,  1,  4,  Q,  X,  /* 30 */
    Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  Q,  /* 40 */
    0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  /* 50 */
    X,  X,  Q,  M,  Q,  Q,  Q,  Q,  4,  M4, 1,  M1, 0,  0,  0,  0,  /* 60 */
    J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, J1, /* 70 */
    M1, M4, X,  M1, M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* 80 */
    0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  X,  0,  0,  0,  0,  0,  /* 90 */
    Q,  Q,  Q,  Q,  0,  0,  0,  0,  1,  4,  0,  0,  0,  0,  0,  0,  /* a0 */
    1,  1,  1,  1,  1,  1,  1,  1,  4,  4,  4,  4,  4,  4,  4,  4,  /* b0 */
    M1, M1, 2,  0,  Q,  Q,  M1, M4, 3,  0,  2,  0,  0,  1,  X,  0,  /* c0 */
    M,  M,  M,  M,  X,  X,  X,  0,  M,  M,  M,  M,  M,  M,  M,  M,  /* d0 */
    J1, J1, J1, J1, 1,  1,  1,  1,  J4, J4, X,  J1, 0,  0,  0,  0,  /* e0 */
    Q,  0,  Q,  Q,  0,  0,  Q,  Q,  0,  0,  0,  0,  0,  0,  M,  M,  /* f0 */
};

/* After 0f. */
static const uint8_t two_byte_forms[256] = {
    M,  M,  M,  M,  X,  0,  0,  0,  0,  0,  X,  0,  X,  M,  0,  M1, /* 00 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* 10 */
    1,  1,  1,  1,  X,  X,  X,  X,  M,  M,  M,  M,  M,  M,  M,  M,  /* 20 */
    0,  0,  0,  0,  0,  0,  X,  0,  Q,  X,  Q,  X,  X,  X,  X,  X,  /* 30 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* 40 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* 50 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* 60 */
    M1, M1, M1, M1, M,  M,  M,  0,  M,  M,  M,  M,  M,  M,  M,  M,  /* 70 */
    J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, J4, /* 80 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* 90 */
    0,  0,  0,  M,  M1, M,  M,  M,  0,  0,  0,  M,  M1, M,  M,  M,  /* a0 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M1, M,  M,  M,  M,  M,  /* b0 */
    M,  M,  M1, M,  M1, M1, M1, M,  0,  0,  0,  0,  0,  0,  0,  0,  /* c0 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* d0 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* e0 */
    M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  M,  /* f0 */
};

/* By the ModRM byte: its size, with the SIB byte and the displacement that it calls for. */
#define EIGHT_TIMES(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
                         __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
static const uint8_t addressing_sizes[256] = {
    EIGHT_TIMES(1, 1, 1, 1, 2, 5, 1, 1),
    EIGHT_TIMES(2, 2, 2, 2, 3, 2, 2, 2),
    EIGHT_TIMES(5, 5, 5, 5, 6, 5, 5, 5),
    EIGHT_TIMES(1, 1, 1, 1, 1, 1, 1, 1),
};
/* clang-format on */

struct instruction {
    unsigned form;
    unsigned operands_at; /* the offset of what follows the opcode */
    uint16_t operands;    /* the first two bytes there, which may be ModRM and SIB */
    bool other_base;      /* a prefix changes the segment, or the size of an address */
};

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* The form of an opcode in one of the maps that VEX and EVEX select by number. */
static unsigned vector_form(unsigned map, uint8_t opcode)
{
    unsigned form = map == 1 ? two_byte_forms[opcode] : map == 3 ? MODRM | 1 : MODRM;
    return form & (IRREGULAR | BRANCH) ? INVALID : form;
}

/* `at` starts at the opcode's first byte, and ends after its last. */
static unsigned irregular_form(const uint8_t *code, unsigned *at, bool short_address)
{
    const uint8_t *opcode = code + (*at)++;
    switch (opcode[0]) {
    case 0x0f:
        *at += opcode[1] == 0x38 || opcode[1] == 0x3a ? 2 : 1;
        return opcode[1] == 0x38 ? MODRM : opcode[1] == 0x3a ? MODRM | 1 : two_byte_forms[opcode[1]];
    case 0xc5:
        *at += 2;
        return vector_form(1, opcode[2]);
    case 0xc4:
        *at += 3;
        return vector_form(opcode[1] & 0x1f, opcode[3]);
    case 0x62:
        *at += 4;
        return vector_form(opcode[1] & 0x07, opcode[4]);
    case 0xf6: /* of this group, only `test` has an immediate */
    case 0xf7:
        return MODRM | (opcode[1] & 0x30 ? 0 : opcode[0] == 0xf6 ? 1 : 4);
    default:
        return (opcode[0] & 0xfc) == 0xa0 ? (short_address ? 4 : 8) : one_byte_forms[opcode[0]];
    }
}

static inline unsigned with_wide_move(unsigned form, uint8_t rex, uint8_t opcode)
{
    return form + 4 * ((rex >> 3) & ((opcode & 0xf8) == 0xb8));
}

static struct instruction decode_irregular(const uint8_t *code)
{
    static const bool is_prefix[256] = {
        [0x26] = 1,          [0x2e] = 1, [0x36] = 1, [0x3e] = 1, [0x40 ... 0x4f] = 1,
        [0x64 ... 0x67] = 1, [0xf0] = 1, [0xf2] = 1, [0xf3] = 1};
    struct instruction found = {0};
    bool short_operand = false;
    bool short_address = false;
    uint8_t rex = 0;
    unsigned at = 0;
    for (; at < LONGEST_BYTES && is_prefix[code[at]]; at++) {
        rex = (code[at] & 0xf0) == 0x40 ? code[at] & 0x0f : 0;
        short_operand |= code[at] == 0x66;
        short_address |= code[at] == 0x67;
        found.other_base |= code[at] < 0x40 || code[at] == 0x64 || code[at] == 0x65 || code[at] == 0x67;
    }
    uint8_t opcode = code[at];
    found.form =
        at == LONGEST_BYTES ? INVALID : with_wide_move(irregular_form(code, &at, short_address), rex, opcode);
    if (short_operand && !(rex & 8) && (found.form & (IMMEDIATE_MASK | BRANCH)) == 4 &&
        (opcode & 0xfc) != 0xa0)
        found.form -= 2;
    found.operands_at = at;
    found.operands = (uint16_t)word_at(code + at);
    return found;
}

/* Most instructions are an optional REX, an optional 0f, and an opcode. Their mix is too random to
 * predict, so this path has no branches. The next instruction waits for it, so it reads the code once. */
static inline struct instruction decode(const uint8_t *code)
{
    uint64_t word = word_at(code);
    unsigned has_rex = (word & 0xf0) == 0x40;
    unsigned escaped = ((word & 0xff) == 0x0f) | ((word & 0xfff0) == 0x0f40);
    uint64_t from_opcode = word >> 8 * (has_rex + escaped);
    uint8_t opcode = (uint8_t)from_opcode;
    unsigned form = (escaped ? two_byte_forms : one_byte_forms)[opcode];
    if (__builtin_expect(form & IRREGULAR, 0))
        return decode_irregular(code);
    return (struct instruction){with_wide_move(form, word & 0x0f & -(has_rex & ~escaped), opcode),
                                has_rex + escaped + 1, (uint16_t)(from_opcode >> 8)};
}

static inline unsigned length_of(struct instruction instruction)
{
    unsigned sib_without_base = (instruction.operands & 0x07c7) == 0x0504;
    unsigned addressing = addressing_sizes[instruction.operands & 0xff] + 4 * sib_without_base;
    return instruction.operands_at + (addressing & -((instruction.form / MODRM) & 1)) +
           (instruction.form & IMMEDIATE_MASK);
}

static uint64_t signed_constant(const uint8_t *bytes, unsigned size)
{
    uint64_t word = word_at(bytes);
    return size == 1 ? (uint64_t)(int8_t)word : size == 4 ? (uint64_t)(int32_t)word : word;
}

struct scan {
    uint64_t start, size_bytes;
    unsigned kinds;
    reference_list *references;
};

static void add_constants(const struct scan *scan, const uint8_t *code, struct instruction instruction,
                          uint64_t address)
{
    unsigned length = length_of(instruction);
    unsigned immediate_bytes = instruction.form & IMMEDIATE_MASK;
    const uint8_t *immediate = code + length - immediate_bytes;
    if ((instruction.form & BRANCH) && (scan->kinds & REFERENCES_BRANCHES)) {
        uint64_t target = address + length + signed_constant(immediate, immediate_bytes);
        if (target - scan->start >= scan->size_bytes)
            VEC_PUSH(scan->references, {address, target});
    }
    if ((instruction.form & BRANCH) || !(scan->kinds & REFERENCES_ABSOLUTE))
        return;
    if (immediate_bytes >= 4)
        VEC_PUSH(scan->references, {address, signed_constant(immediate, immediate_bytes)});
    const uint8_t *modrm = code + instruction.operands_at;
    if (immediate - modrm > 4 && (*modrm & 0xc7) != 0x05)
        VEC_PUSH(scan->references, {address, signed_constant(immediate - 4, 4)});
}

void x86_find_references(const uint8_t *code, size_t size, uint64_t address, unsigned kinds,
                         reference_list *references)
{
    const struct scan scan = {address, size, kinds, references};
    /* The decoder reads ahead without looking, so the last bytes are decoded from a padded copy. */
    uint8_t copy[2 * LOOK_AHEAD_BYTES] = {0};
    for (bool copied = false; size;) {
        if (!copied && size < LOOK_AHEAD_BYTES) {
            code = memcpy(copy, code, size);
            copied = true;
        }
        struct instruction instruction = decode(code);
        unsigned length = length_of(instruction);
        if ((instruction.form & INVALID) || length > size)
            return;
        if (((instruction.form & MODRM) << 4 | (instruction.operands & 0xc7)) == (MODRM << 4 | 0x05) &&
            !instruction.other_base && (kinds & REFERENCES_RELATIVE))
            VEC_PUSH(references,
                     {address, address + length + signed_constant(code + instruction.operands_at + 1, 4)});
        if (kinds != REFERENCES_RELATIVE)
            add_constants(&scan, code, instruction, address);
        code += length;
        address += length;
        size -= length;
    }
}
