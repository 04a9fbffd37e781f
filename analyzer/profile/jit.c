/* Methods are sorted by address. A search walks back from the address for as long as any could reach it. */
#include "analyzer/profile/jit.h"

static int method_order(const void *a, const void *b)
{
    const struct jit_method *x = a, *y = b;
    if (x->pid != y->pid)
        return ORDER(x->pid, y->pid);
    return x->symbol.link_addr != y->symbol.link_addr ? ORDER(x->symbol.link_addr, y->symbol.link_addr)
                                                      : ORDER(x->stored, y->stored);
}

static symbol_list sorted_symbols(const stored_symbol_list *stored)
{
    symbol_list symbols = {0};
    VEC_EACH (symbol, stored)
        VEC_PUSH(&symbols, {symbol->name, symbol->address, symbol->size_bytes});
    VEC_SORT(&symbols, symbol_order);
    return symbols;
}

struct code_tables code_tables_of(const struct run *run)
{
    struct code_tables tables = {sorted_symbols(&run->profile.kernel_symbols),
                                 sorted_symbols(&run->profile.vdso_symbols)};
    VEC_EACH (stored, &run->profile.jit)
        VEC_PUSH(&tables.methods, {stored,
                                   {stored->symbol.name, stored->symbol.address, stored->symbol.size_bytes},
                                   stored->pid,
                                   stored->t == UNMEASURED ? 0 : stored->t,
                                   .run = run});
    VEC_SORT(&tables.methods, method_order);
    VEC_EACH (method, &tables.methods) {
        method->reach = method->symbol.link_addr + method->symbol.size_bytes;
        if (method > tables.methods.items && method[-1].pid == method->pid &&
            method[-1].reach > method->reach)
            method->reach = method[-1].reach;
    }
    return tables;
}

void code_tables_free(struct code_tables *tables)
{
    VEC_FREE(&tables->kernel);
    VEC_FREE(&tables->vdso);
    VEC_FREE(&tables->methods);
}

bool jit_loaded_before(const struct jit_method *a, const struct jit_method *b)
{
    return a->t != b->t ? a->t < b->t : a->run == b->run && a->stored < b->stored;
}

/* The number of methods that start at or before the address. */
static size_t count_up_to(const struct code_tables *table, uint32_t pid, uint64_t addr)
{
    size_t low = 0, high = table->methods.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct jit_method *method = &table->methods.items[middle];
        if (method->pid < pid || (method->pid == pid && method->symbol.link_addr <= addr))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct jit_method *jit_method_at(const struct code_tables *table, uint32_t pid, uint64_t addr,
                                       uint64_t t, struct period *valid)
{
    const struct jit_method *last = NULL, *next = NULL; /* loaded by `t`, and after it */
    for (size_t i = count_up_to(table, pid, addr); i-- > 0;) {
        const struct jit_method *method = &table->methods.items[i];
        if (method->pid != pid || method->reach <= addr)
            break;
        if (addr - method->symbol.link_addr >= method->symbol.size_bytes)
            continue;
        if (method->t <= t && (!last || jit_loaded_before(last, method)))
            last = method;
        if (method->t > t && (!next || jit_loaded_before(method, next)))
            next = method;
    }
    if (last && last->t > valid->from_t)
        valid->from_t = last->t;
    if (next && next->t < valid->until_t)
        valid->until_t = next->t;
    return last ? last : next;
}
