/* aarch64. DWARF, perf and the signal context all list x0 to x30, sp and pc, in that order. */
#include "common/unwind/machine.h"

#include <elf.h>

enum { FP = 29, LR, SP, PC, REGISTER_COUNT };

#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define ALL_FROM(n) EIGHT_FROM(n), EIGHT_FROM((n) + 8), EIGHT_FROM((n) + 16), EIGHT_FROM((n) + 24), (n) + PC

const struct machine this_machine = {
    .elf_machine = EM_AARCH64,
    .register_count = REGISTER_COUNT,
    .pc = PC,
    .sp = SP,
    .fp = FP,
    .return_address = LR,
    .call_push_bytes = 0,
    .frame_record_is_topmost = false,
    .perf_mask = (UINT64_C(1) << REGISTER_COUNT) - 1,
    .perf_order = {ALL_FROM(0)},
    .context_word = {ALL_FROM(1)}, /* the fault address comes first */
};

/* The signature fills the bits that addresses leave free, and kernels have addresses of 39 to 52 bits.
 * XPACLRI knows how many. It is a hint, so it does nothing on a processor that signs nothing. */
uint64_t machine_strip_signature(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
}
