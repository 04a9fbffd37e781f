/* One counter's reading, and the arithmetic of multiplexed and hybrid counters. */
#pragma once

#include "common/wire/pack.h"

struct reading {
    uint64_t raw;
    uint64_t enabled_ns, running_ns; /* the second is less if the counter had to share hardware */
    bool user_only;                  /* counting in the kernel was not allowed */
    const char *reason;              /* if not NULL, there is no count */
    char cores[96];      /* the kinds of core that counted, if a hybrid CPU has others too; or "" */
    double scale;        /* what one count is, or 0 */
    const char *unit;    /* of the scale, or NULL */
    uint64_t scaled_sum; /* of readings that were each scaled on their own, or 0 */
};

/* Adds what another PMU of a hybrid CPU counted for the same task. Each is enabled all along, but runs
 * only while the task is on its own cores, so scaling them one by one would count the time twice. They are
 * opened and read in turn, so only the shortest time is one in which all were enabled. */
static inline void reading_add_part(struct reading *whole, uint64_t raw, uint64_t enabled_ns,
                                    uint64_t running_ns)
{
    whole->raw += raw;
    whole->running_ns += running_ns;
    if (!whole->enabled_ns || (enabled_ns && enabled_ns < whole->enabled_ns))
        whole->enabled_ns = enabled_ns;
}

/* The share of its time in which the counter ran, from 0 to 1. */
double reading_share(const struct reading *reading);

/* The count, scaled up to the whole time. That of some kinds of core is not: a task's time on the others
 * cannot be told from its time without a counter. */
uint64_t reading_value(const struct reading *reading);

/* Why the reading has no value, or NULL. */
const char *reading_problem(const struct reading *reading);

void pack_reading(struct packer *p, const char *key, const struct reading *reading);
