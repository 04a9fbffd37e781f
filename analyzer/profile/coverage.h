/* Hot and cold code: how few bytes take most of the samples, and what never ran. */
#pragma once

#include "analyzer/profile/profile.h"

/* The hottest functions, of those whose size is known, that together take `percent` of the samples. */
struct hot_code {
    unsigned percent;
    size_t functions;
    uint64_t size_bytes; /* UNMEASURED if they all take less */
};

struct coverage {
    struct hot_code hot[2]; /* 90% and 99% */
    /* Of the functions in the benchmark's own objects; UNMEASURED if none could be listed. */
    uint64_t size_bytes, cold_bytes;
    bool is_of_runtime; /* the benchmark has no native code of its own, so they are its runtime's */
    size_t cold_count;
    VEC(struct function) cold; /* the largest of those that are on no stack, largest first */
};

struct coverage coverage_measure(const struct profile *profile, size_t cold_limit);
void coverage_free(struct coverage *coverage);
