/* System calls on x86-64. */
#include "preload/system.h"

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

uint64_t system_program_counter(const ucontext_t *context)
{
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
}

uint64_t system_frame_pointer(const ucontext_t *context)
{
    return (uint64_t)context->uc_mcontext.gregs[REG_RBP];
}

const void *system_stack_pointer(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.gregs[REG_RSP];
}

/* Unwinders know a return from a signal by these very instructions. */
__asm__(".pushsection .text\n"
        ".globl system_call_on_stack, system_signal_return\n"
        ".hidden system_call_on_stack, system_signal_return\n"
        ".type system_call_on_stack, @function\n"
        "system_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    call *%rax\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size system_call_on_stack, . - system_call_on_stack\n"
        "    nop\n"
        "system_signal_return:\n"
        "    mov $15, %rax\n"
        "    syscall\n"
        ".popsection");

/* `mov $number, %eax`, and soon after it `syscall`. */
bool system_code_makes_call(const unsigned char *code, size_t size, uint32_t number)
{
    enum { MOVE_TO_EAX = 0xb8, REACH = 64 };
    for (size_t at = 0; at + 1 + sizeof number < size; at++) {
        if (code[at] != MOVE_TO_EAX || memcmp(code + at + 1, &number, sizeof number) != 0)
            continue;
        for (size_t next = at; next < at + REACH && next + 1 < size; next++)
            if (code[next] == 0x0f && code[next + 1] == 0x05)
                return true;
    }
    return false;
}
