/* Sums and maxima that a collector's callbacks keep, from any thread and without a lock. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

static inline void tally_max(_Atomic uint64_t *maximum, uint64_t value)
{
    uint64_t seen = *maximum;
    while (value > seen && !atomic_compare_exchange_weak(maximum, &seen, value))
        continue;
}

struct pauses {
    _Atomic uint64_t count, total_ns, max_ns;
};

static inline void pauses_add(struct pauses *pauses, uint64_t length_ns)
{
    pauses->count++;
    pauses->total_ns += length_ns;
    tally_max(&pauses->max_ns, length_ns);
}
