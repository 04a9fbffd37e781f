/* Finds the code at an address that no file holds: in the kernel, the vDSO or a runtime's compiled methods.
 * Runtimes reuse their memory, so that depends on the time. */
#pragma once

#include "analyzer/symbols/code.h"

struct jit_method {
    const struct stored_method *stored;
    struct symbol symbol; /* its address is the one it ran at */
    uint32_t pid;
    uint64_t t;     /* of loading, or 0 */
    uint64_t reach; /* the highest end of this method and those of its process before it */
    const struct run *run;
};

/* All are sorted. */
struct code_tables {
    symbol_list kernel, vdso;
    VEC(struct jit_method) methods;
};

/* Borrows the run. */
struct code_tables code_tables_of(const struct run *run);
void code_tables_free(struct code_tables *tables);

bool jit_loaded_before(const struct jit_method *a, const struct jit_method *b);

/* From `from_t` up to, but not including, `until_t`. */
struct period {
    uint64_t from_t, until_t;
};

#define ALL_TIME ((struct period){0, UINT64_MAX})

/* The method, or NULL. Narrows `valid` to the times for which the answer is the same. */
const struct jit_method *jit_method_at(const struct code_tables *table, uint32_t pid, uint64_t addr,
                                       uint64_t t, struct period *valid);
