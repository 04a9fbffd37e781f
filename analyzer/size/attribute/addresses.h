/* Sorted sets of addresses. */
#pragma once

#include "common/base/vec.h"

#include <stdint.h>

typedef VEC(uint64_t) address_list;

/* Sorts the list and drops its repeats. */
void address_list_sort(address_list *list);

/* How many addresses of a sorted list are below `address`. */
size_t address_list_rank(const address_list *list, uint64_t address);
