/* x86-64, after the System V ABI's register numbers and asm/perf_regs.h. */
#include "common/unwind/machine.h"

#include <elf.h>
#include <sys/ucontext.h>

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, REGISTER_COUNT };

const struct machine this_machine = {
    .elf_machine = EM_X86_64,
    .register_count = REGISTER_COUNT,
    .pc = RIP,
    .sp = RSP,
    .fp = RBP,
    .return_address = RIP,
    .call_push_bytes = 8,
    .frame_record_is_topmost = true,
    .perf_mask = 0xff01ff, /* all but the flags and the segments */
    .perf_order = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, R8, R9, R10, R11, R12, R13, R14, R15},
    .context_word = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,
                     REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP},
};

uint64_t machine_strip_signature(uint64_t address)
{
    return address;
}
