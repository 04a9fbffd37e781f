/* Sorts and searches lists of addresses. */
#include "analyzer/size/attribute/addresses.h"

static int address_order(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void address_list_sort(address_list *list)
{
    VEC_SORT(list, address_order);
    size_t kept = 0;
    VEC_EACH (address, list)
        if (kept == 0 || list->items[kept - 1] != *address)
            list->items[kept++] = *address;
    list->count = kept;
}

size_t address_list_rank(const address_list *list, uint64_t address)
{
    size_t below = 0;
    for (size_t left = list->count; left;) {
        size_t half = left / 2;
        bool after = list->items[below + half] < address;
        below += after ? half + 1 : 0;
        left = after ? left - half - 1 : half;
    }
    return below;
}
