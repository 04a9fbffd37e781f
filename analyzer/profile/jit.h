/* Finds the compiled method at an address. Runtimes reuse their memory, so that depends on the time. */
#pragma once

#include "analyzer/symbols/facts.h"

struct jit_method {
    struct symbol symbol; /* its address is the one it ran at */
    uint32_t pid;
    uint64_t t;                    /* of loading, or 0 */
    const struct process *process; /* or NULL */
    const char *code;              /* borrowed from the recording, or NULL */
    size_t code_bytes;
    uint64_t machine; /* that runs it: EM_X86_64... */
    size_t order;     /* in the recording */
    uint64_t reach;   /* the highest end of this method and those of its process before it */
};

struct jit_table {
    VEC(struct jit_method) methods;
};

/* Call it once, after the last method is added. */
void jit_table_sort(struct jit_table *table);

bool jit_loaded_before(const struct jit_method *a, const struct jit_method *b);

/* From `from_t` up to, but not including, `until_t`. */
struct period {
    uint64_t from_t, until_t;
};

#define ALL_TIME ((struct period){0, UINT64_MAX})

/* The method, or NULL. Narrows `valid` to the times for which the answer is the same. */
const struct jit_method *jit_table_find(const struct jit_table *table, uint32_t pid, uint64_t addr,
                                        uint64_t t, struct period *valid);
