/* Finds the addresses that machine code mentions. */
#pragma once

#include "common/base/cursor.h"
#include "common/base/vec.h"

struct reference {
    uint64_t from, to; /* addresses */
};

typedef VEC(struct reference) reference_list;

enum reference_kinds {
    REFERENCES_RELATIVE = 1, /* addresses of data that count from the instruction, or the global pointer */
    REFERENCES_BRANCHES = 2, /* calls and jumps that leave the code */
    REFERENCES_ABSOLUTE = 4, /* any constant of 32 or 64 bits: code at a fixed address uses those */
};

/* Appends the references of `code`, which is loaded at `address`. Stops at what is no instruction. */
void x86_find_references(const uint8_t *code, size_t size, uint64_t address, unsigned kinds,
                         reference_list *references);

enum content_kind { HOLDS_DATA, HOLDS_THUMB, HOLDS_ARM, HOLDS_ARM64, HOLDS_RISCV };

/* What a section holds from an address on, as the symbols "$d", "$t", "$a" and "$x" say. */
struct code_mark {
    uint64_t address;
    enum content_kind kind;
};

typedef VEC(struct code_mark) code_mark_list;

/* A function of a machine that builds an address in several steps, or loads it from a literal pool. */
struct risc_function {
    struct cursor section; /* all of it, as the pool may lie outside the function */
    uint64_t section_address, start, end;
    enum content_kind kind;        /* up to the first mark */
    const struct code_mark *marks; /* inside the function, in order */
    size_t mark_count;
    uint64_t mark_shift;     /* what their addresses have over the function's */
    uint64_t global_pointer; /* of RISC-V, or 0 */
    bool is_64_bit, has_big_endian_code;
};

/* Appends its references. If it runs on past its end, as assembly may, that counts as a branch. */
void risc_find_references(const struct risc_function *function, unsigned kinds, reference_list *references);
