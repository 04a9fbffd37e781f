/* The registers from which an unwinder can find a function's callers, while that function is still running.
 */
#pragma once

#include "preload/system.h"

struct live_registers {
    uintptr_t pc, sp, fp, extra; /* the last is the link register, or rbx, by which the loader realigns */
};

__attribute__((always_inline)) static inline void registers_read(struct live_registers *to)
{
#ifdef __aarch64__
    __asm__ volatile("adr x9, .\n mov x10, sp\n stp x9, x10, [%0]\n stp x29, x30, [%0, #16]"
                     :
                     : "r"(to)
                     : "x9", "x10", "memory");
#else
    __asm__ volatile("lea 0(%%rip), %%rax\n mov %%rax, (%0)\n mov %%rsp, 8(%0)\n mov %%rbp, 16(%0)\n"
                     "mov %%rbx, 24(%0)"
                     :
                     : "r"(to)
                     : "rax", "memory");
#endif
}

static inline void registers_to_context(const struct live_registers *from, mcontext_t *to)
{
#ifdef __aarch64__
    memset(to, 0, offsetof(mcontext_t, pstate));
    to->pc = from->pc, to->sp = from->sp, to->regs[29] = from->fp, to->regs[30] = from->extra;
#else
    *to = (mcontext_t){.gregs = {[REG_RIP] = (greg_t)from->pc,
                                 [REG_RSP] = (greg_t)from->sp,
                                 [REG_RBP] = (greg_t)from->fp,
                                 [REG_RBX] = (greg_t)from->extra}};
#endif
}
