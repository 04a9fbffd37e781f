/* Methods are sorted by address. A search walks back from the address for as long as any could reach it. */
#include "analyzer/profile/jit.h"

static int method_order(const void *a, const void *b)
{
    const struct jit_method *x = a, *y = b;
    if (x->pid != y->pid)
        return ORDER(x->pid, y->pid);
    return x->symbol.link_addr != y->symbol.link_addr ? ORDER(x->symbol.link_addr, y->symbol.link_addr)
                                                      : ORDER(x->order, y->order);
}

void jit_table_sort(struct jit_table *table)
{
    VEC_EACH (method, &table->methods)
        method->order = (size_t)(method - table->methods.items);
    VEC_SORT(&table->methods, method_order);
    VEC_EACH (method, &table->methods) {
        method->reach = method->symbol.link_addr + method->symbol.size_bytes;
        if (method > table->methods.items && method[-1].pid == method->pid &&
            method[-1].reach > method->reach)
            method->reach = method[-1].reach;
    }
}

bool jit_loaded_before(const struct jit_method *a, const struct jit_method *b)
{
    return a->t != b->t ? a->t < b->t : a->order < b->order;
}

/* The number of methods that start at or before the address. */
static size_t count_up_to(const struct jit_table *table, uint32_t pid, uint64_t addr)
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

const struct jit_method *jit_table_find(const struct jit_table *table, uint32_t pid, uint64_t addr,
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
