/* What an input takes of a device's memories.
 *
 * A section is stored at its load address, and used at its run address; they differ for what start-up code
 * copies. Flash is all that is stored. RAM is all that is writable or copied, with overlays counted once. */
#pragma once

#include "analyzer/size/attribute/labelling.h"

/* Flash is a part of the file, and RAM a part of memory. */
#define DOMAIN_FLASH DOMAIN_FILE
#define DOMAIN_RAM DOMAIN_VM

struct memory_use {
    span_list parts[DOMAIN_COUNT]; /* in order, without owners */
    int64_t bytes[DOMAIN_COUNT];
};

/* Fills a zeroed struct. It fails for a file without section headers. */
MUST_CHECK bool memory_use_read(struct memory_use *use, const struct size_input *input, struct error *err);
void memory_use_free(struct memory_use *use);

/* One of those that a linker script's MEMORY command names. */
struct memory_region {
    char *name;
    uint64_t origin, size_bytes;
    uint64_t used_bytes; /* from its origin to the end of its last section, as ld counts */
};

struct memory_regions {
    VEC(struct memory_region) all;
    uint64_t outside_bytes; /* of sections that are stored or run in none of them */
};

enum { MEMORY_REGION_LIMIT = 1024 };

#define NO_REGION_LABEL "[No region]"

/* Sets how much of each the linked input uses. */
void memory_regions_measure(struct memory_regions *regions, const struct size_input *input);
void memory_regions_free(struct memory_regions *regions);

/* Of the input's regions, that of a section's load address owns it in the file, and that of its run address
 * in memory. */
void claim_memory_regions(struct claims *claims, const struct size_input *input);
