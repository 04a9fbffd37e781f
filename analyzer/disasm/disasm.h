/* Machine code as text, for x86 and aarch64, whatever machine this is. */
#pragma once

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

struct instruction {
    uint64_t addr;
    size_t size_bytes;
    const char *mnemonic, *operands; /* valid until the next instruction */
    uint64_t target;                 /* of a direct call or jump, or 0 */
};

struct disassembler;

/* `machine` is as in an ELF header. Borrows `code`, which starts at `addr`. NULL for an unknown machine. */
struct disassembler *disassembler_new(uint64_t machine, const void *code, size_t size_bytes, uint64_t addr,
                                      struct error *err);
void disassembler_free(struct disassembler *disassembler);

/* Of x86 code, which starts in Intel's. */
enum syntax { SYNTAX_INTEL, SYNTAX_ATT };
void disassembler_set_syntax(struct disassembler *disassembler, enum syntax syntax);

/* False at the end. Bytes that cannot be decoded come as ".byte", so every byte is in an instruction. */
bool disassembler_next(struct disassembler *disassembler, struct instruction *instruction);
