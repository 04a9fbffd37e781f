/* Resource usage as recordings store it. The packing half needs no library, so the shim uses it. */
#pragma once

#include "common/wire/pack.h"

#include <sys/resource.h>

/* The value of a figure that was not measured. */
#define UNMEASURED UINT64_MAX

enum usage_field {
    USAGE_USER_NS,
    USAGE_SYS_NS,
    USAGE_MAX_RSS_BYTES, /* the one that is a peak, not a sum */
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_VOLUNTARY_SWITCHES,
    USAGE_INVOLUNTARY_SWITCHES,
    USAGE_READ_BYTES,
    USAGE_WRITE_BYTES,
    USAGE_FIELDS
};

struct usage {
    uint64_t of[USAGE_FIELDS];
};

/* The field's key, in recordings and in JSON. */
const char *usage_key(enum usage_field field);

struct usage usage_unmeasured(void);
struct usage usage_from_rusage(const struct rusage *rusage);

/* Adds the measured fields of `part` to `total`; the peak is the larger of the two. */
void usage_add(struct usage *total, const struct usage *part);

void pack_usage(struct packer *p, const char *key, const struct usage *usage);
