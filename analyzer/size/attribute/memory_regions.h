/* The memories that a linker script's MEMORY command names, and how much of each an input uses. */
#pragma once

#include "analyzer/size/attribute/memory.h"

struct memory_region {
    char *name;
    uint64_t origin, size_bytes;
    uint64_t used_bytes;   /* from its origin to the end of its last section, as ld counts */
    uint64_t filled_bytes; /* the same with the sections placed by a bare address, which ld does not count */
};

/* What a script says of a section, for DOMAIN_RAM where it runs and for DOMAIN_FLASH where it is stored. */
struct section_rule {
    uint32_t regions[DOMAIN_COUNT]; /* counted from 1; 0 if it names none */
    bool has_address[DOMAIN_COUNT];
};

struct memory_regions {
    VEC(struct memory_region) all;
    struct string_pool ruled_sections;
    VEC(struct section_rule) rules; /* of each of those */
    uint64_t outside_bytes;         /* of sections that are stored or run in no region */
};

enum { MEMORY_REGION_LIMIT = 1024 };

#define NO_REGION_LABEL "[No region]"

/* The first rule for a name stays. */
void memory_regions_add_rule(struct memory_regions *regions, const char *section, struct section_rule rule);

/* Sets how much of each the linked input uses. */
void memory_regions_measure(struct memory_regions *regions, const struct size_input *input);
void memory_regions_free(struct memory_regions *regions);

/* Of the input's regions, that of a section's load address owns it in the file, and that of its run address
 * in memory. */
void claim_memory_regions(struct claims *claims, const struct size_input *input);
