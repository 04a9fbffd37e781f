/* The figures that every `gc` record has, whichever runtime it comes from. */
#pragma once

#include "common/wire/pack.h"

/* A number, or the reason that there is none. */
struct gc_figure {
    uint64_t value;
    const char *missing;
};

#define MEASURED(number) ((struct gc_figure){.value = (number)})
#define MISSING(reason) ((struct gc_figure){.missing = (reason)})
#define MEASURED_IF(known, number, reason) ((known) ? MEASURED(number) : MISSING(reason))

/* The reason for a figure that a costlier source would give. `show` looks for it. */
#define NEEDS_DEEP "needs --gc=deep"

/* The reason for no record at all that is no gap in a total. */
#define NO_HEAP "the program never called malloc"

/* They count from the start of the process, or from its fork. */
struct gc_figures {
    struct gc_figure collections, pause_total_ns, pause_max_ns, allocated_bytes, peak_heap_bytes;
};

/* The same, by number. */
enum gc_field {
    GC_COLLECTIONS,
    GC_PAUSE_TOTAL_NS,
    GC_PAUSE_MAX_NS,
    GC_ALLOCATED_BYTES,
    GC_PEAK_HEAP_BYTES,
    GC_FIGURES
};

/* The figure's key, in recordings and in JSON. */
const char *gc_key(enum gc_field field);

/* Adds the figures, and `unavailable` for those that are null. It calls no library. */
void pack_gc_figures(struct packer *p, const struct gc_figures *figures);
