/* What the unwinder must know of the processor. machine_x86_64.c and machine_aarch64.c each define it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_REGISTERS = 33 };

/* Indexed by DWARF's numbers, which are also libunwind's. */
struct registers {
    uint64_t of[MAX_REGISTERS];
};

struct machine {
    uint16_t elf_machine;
    uint8_t register_count;
    uint8_t pc, sp, fp;
    uint8_t return_address;  /* the link register, or the pc if a call pushes it */
    uint8_t call_push_bytes; /* what a call itself puts on the stack */
    /* A frame pointer says where the caller's stack pointer was. Otherwise it only gives a lower bound. */
    bool frame_record_is_topmost;
    /* For perf's `sample_regs_user`, and the DWARF number of each register in the order that it gives them.
     */
    uint64_t perf_mask;
    uint8_t perf_order[MAX_REGISTERS];
    /* The place of each of those in a signal handler's `mcontext_t`, in words, by DWARF number. */
    uint8_t context_word[MAX_REGISTERS];
};

extern const struct machine this_machine;

/* Takes the signature of pointer authentication off a return address. */
uint64_t machine_strip_signature(uint64_t address);
