/* Follows addresses through the registers of one function. A machine's decoder tells it what each
 * instruction does, and it reports every address that is completed or used. */
#pragma once

#include "analyzer/size/references/references.h"
#include "common/base/map.h"

enum { REGISTER_COUNT = 32 };

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_LOW,  /* the first bits of what may become an address */
    VALUE_HIGH, /* a base that still lacks its offset */
    VALUE_ADDRESS,
};

struct registers {
    uint32_t known, relative; /* a bit for each */
    uint8_t kinds[REGISTER_COUNT];
    uint64_t values[REGISTER_COUNT];
};

struct tracker {
    const struct risc_function *function;
    unsigned kinds;
    reference_list *references;
    uint64_t pc;
    struct registers now;
    bool is_padding, leaves;   /* of the current instruction; a call may not return, so it leaves too */
    unsigned conditional_left; /* instructions of a Thumb IT block */
    struct registers at_last_branch;
    VEC(struct registers) saved;
    struct int_map saved_by_target; /* of each forward branch: an index */
};

/* Each reads one instruction, and tells the tracker nothing if it is cut short. */
void thumb_decode(struct tracker *t, struct cursor *code);
void arm_decode(struct tracker *t, struct cursor *code);
void arm64_decode(struct tracker *t, struct cursor *code);
void riscv_decode(struct tracker *t, struct cursor *code);

static inline uint64_t bit_field(uint32_t instruction, unsigned lowest, unsigned count)
{
    return instruction >> lowest & ((1U << count) - 1);
}

static inline uint64_t signed_field(uint32_t instruction, unsigned lowest, unsigned count)
{
    return sign_extended(bit_field(instruction, lowest, count), count);
}

static inline void track_forget_all(struct tracker *t, uint32_t registers)
{
    t->now.known &= ~registers;
}

static inline void track_forget(struct tracker *t, unsigned target)
{
    track_forget_all(t, 1U << target);
}

static inline enum value_kind track_kind(const struct tracker *t, unsigned source)
{
    return t->now.known >> source & 1 ? t->now.kinds[source] : VALUE_UNKNOWN;
}

/* A VALUE_ADDRESS is reported. */
void track_set(struct tracker *t, unsigned target, enum value_kind kind, uint64_t value, bool is_relative);
void track_copy(struct tracker *t, unsigned target, unsigned source);
/* Replaces 16 bits, from `lowest` up, of a constant that is being built. */
void track_insert(struct tracker *t, unsigned target, uint64_t bits, unsigned lowest);
void track_add(struct tracker *t, unsigned target, unsigned base, uint64_t offset);
void track_add_registers(struct tracker *t, unsigned target, unsigned left, unsigned right);

/* A load or a store. The decoder forgets what was loaded. */
void track_access(struct tracker *t, unsigned base, uint64_t offset);
void track_indexed_access(struct tracker *t, unsigned left, unsigned right);
/* A load from a literal pool. `target` is forgotten unless it gets a whole word. */
void track_literal(struct tracker *t, unsigned target, uint64_t address, bool is_word);

void track_refer(struct tracker *t, uint64_t address, enum reference_kinds kind);
void track_branch(struct tracker *t, uint64_t target, bool is_conditional);
/* For any call. Only the registers of its result are lost: compilers know which others a callee keeps. */
void track_call(struct tracker *t, uint32_t results);
void track_indirect_jump(struct tracker *t, bool is_conditional);
/* Also for a trap. */
void track_return(struct tracker *t, bool is_conditional);
