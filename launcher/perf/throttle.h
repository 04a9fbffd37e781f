/* Sums the time for which the kernel paused sampling on one CPU, because samples came too fast. */
#pragma once

#include <stdint.h>

/* A zeroed one has seen no pause. */
struct throttle {
    uint64_t since_t; /* 0 unless sampling is paused */
    uint64_t total_ns;
};

/* Takes the type and time of each record of the CPU's ring, in order. */
void throttle_note(struct throttle *throttle, uint32_t record_type, uint64_t t);
