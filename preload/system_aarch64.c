/* System calls on aarch64. */
#include "preload/system.h"

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}

uint64_t system_program_counter(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

uint64_t system_frame_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.regs[29];
}

const void *system_stack_pointer(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.sp;
}

/* Unwinders know a return from a signal by these very instructions. */
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl system_call_on_stack, system_signal_return\n"
        ".hidden system_call_on_stack, system_signal_return\n"
        ".type system_call_on_stack, %function\n"
        "system_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, #-16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    mov x3, x0\n"
        "    mov x0, x1\n"
        "    blr x3\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], #16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size system_call_on_stack, . - system_call_on_stack\n"
        "    nop\n"
        "system_signal_return:\n"
        "    mov x8, #139\n"
        "    svc #0\n"
        ".popsection");

/* `mov x8, #number` or `mov w8, #number`. */
bool system_code_makes_call(const unsigned char *code, size_t size, uint32_t number)
{
    const uint32_t move_to_w8 = 0x52800008 | number << 5, wide = 0x80000000;
    for (size_t at = 0; at + sizeof move_to_w8 <= size; at += sizeof move_to_w8) {
        uint32_t instruction;
        memcpy(&instruction, code + at, sizeof instruction);
        if ((instruction & ~wide) == move_to_w8)
            return true;
    }
    return false;
}
