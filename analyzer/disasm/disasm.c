/* Disassembles with Capstone. */
#include "analyzer/disasm/disasm.h"

#include "common/base/text.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <inttypes.h>

static const struct machine {
    uint64_t number;
    cs_arch arch;
    cs_mode mode;
    size_t step_bytes; /* what to skip when an instruction is unknown */
} machines[] = {
    {EM_X86_64, CS_ARCH_X86, CS_MODE_64, 1},
    {EM_386, CS_ARCH_X86, CS_MODE_32, 1},
    {EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, 4},
};

struct disassembler {
    const struct machine *machine;
    csh handle;
    cs_insn *decoded;
    const uint8_t *code;
    size_t left_bytes;
    uint64_t addr;
    struct buffer unknown;
};

struct disassembler *disassembler_new(uint64_t machine, const void *code, size_t size_bytes, uint64_t addr,
                                      struct error *err)
{
    for (const struct machine *known = machines; known < machines + COUNT_OF(machines); known++) {
        csh handle;
        if (known->number != machine || cs_open(known->arch, known->mode, &handle) != CS_ERR_OK)
            continue;
        cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
        struct disassembler *disassembler = xcalloc(1, sizeof *disassembler);
        *disassembler = (struct disassembler){known, handle, cs_malloc(handle), code, size_bytes, addr};
        if (!disassembler->decoded)
            alloc_failed();
        return disassembler;
    }
    error_set(err, "only x86 and aarch64 code can be shown, and this is for ELF machine %" PRIu64, machine);
    return NULL;
}

void disassembler_set_syntax(struct disassembler *disassembler, enum syntax syntax)
{
    if (disassembler->machine->arch == CS_ARCH_X86)
        cs_option(disassembler->handle, CS_OPT_SYNTAX,
                  syntax == SYNTAX_ATT ? CS_OPT_SYNTAX_ATT : CS_OPT_SYNTAX_INTEL);
}

void disassembler_free(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    cs_free(disassembler->decoded, 1);
    cs_close(&disassembler->handle);
    buffer_free(&disassembler->unknown);
    free(disassembler);
}

static uint64_t direct_target(const struct disassembler *d)
{
    const cs_detail *detail = d->decoded->detail;
    if (!cs_insn_group(d->handle, d->decoded, CS_GRP_BRANCH_RELATIVE) &&
        !cs_insn_group(d->handle, d->decoded, CS_GRP_CALL) &&
        !cs_insn_group(d->handle, d->decoded, CS_GRP_JUMP))
        return 0;
    if (d->machine->arch == CS_ARCH_X86) {
        const cs_x86_op *operand = &detail->x86.operands[0];
        return detail->x86.op_count == 1 && operand->type == X86_OP_IMM ? (uint64_t)operand->imm : 0;
    }
    /* cbz and tbz first name what they test. */
    const cs_arm64_op *last =
        detail->arm64.op_count ? &detail->arm64.operands[detail->arm64.op_count - 1] : NULL;
    return last && last->type == ARM64_OP_IMM ? (uint64_t)last->imm : 0;
}

/* The length of a VEX or EVEX instruction, or 0. Capstone lacks many of AVX-512's, and stepping over one
 * byte by byte would garble those after it. */
static size_t vector_length(const uint8_t *code, size_t left)
{
    size_t prefix = code[0] == 0x62 ? 4 : code[0] == 0xc4 ? 3 : code[0] == 0xc5 ? 2 : 0;
    if (!prefix || left < prefix + 2)
        return 0;
    unsigned map = prefix == 2 ? 1 : code[1] & 7, opcode = code[prefix];
    unsigned mod = code[prefix + 1] >> 6, rm = code[prefix + 1] & 7;
    size_t length = prefix + 2;
    if (mod != 3 && rm == 4 && length < left)
        rm = code[length++] & 7; /* the base of the SIB byte */
    length += mod == 1 ? 1 : mod == 2 || (mod == 0 && rm == 5) ? 4 : 0;
    bool immediate =
        map == 3 ||
        (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6)));
    return length + immediate;
}

static void skip_unknown(struct disassembler *d, struct instruction *instruction)
{
    size_t size = d->machine->number == EM_X86_64 ? vector_length(d->code, d->left_bytes) : 0;
    if (!size)
        size = d->machine->step_bytes;
    if (size > d->left_bytes)
        size = d->left_bytes;
    buffer_truncate(&d->unknown, 0);
    for (size_t i = 0; i < size; i++)
        buffer_printf(&d->unknown, "%s0x%02x", i ? ", " : "", d->code[i]);
    *instruction = (struct instruction){d->addr, size, ".byte", d->unknown.data};
    d->code += size;
    d->left_bytes -= size;
    d->addr += size;
}

bool disassembler_next(struct disassembler *d, struct instruction *instruction)
{
    if (!d->left_bytes)
        return false;
    const cs_insn *decoded = d->decoded;
    uint64_t addr = d->addr;
    if (cs_disasm_iter(d->handle, &d->code, &d->left_bytes, &d->addr, d->decoded))
        *instruction =
            (struct instruction){addr, decoded->size, decoded->mnemonic, decoded->op_str, direct_target(d)};
    else
        skip_unknown(d, instruction);
    return true;
}
