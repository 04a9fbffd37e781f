/* A duet: the runs of a round go at the same time on one CPU. The scheduler then switches between them every
 * few milliseconds, so that whatever slows the CPU slows them all alike. */
#pragma once

#include "launcher/driver/single_run.h"

enum { DUET_MOST_RUNS = 8 };

struct duet_part {
    const struct single_run_request *request; /* with a cache */
    struct single_run *run;                   /* the caller releases it, whatever the outcome */
    bool made;
    struct error err; /* if it was not */
};

/* Does what single_run_make does, for each of at most DUET_MOST_RUNS parts. Each needs a cache and a watch.
 */
void duet_make(struct duet_part *parts, size_t count);
