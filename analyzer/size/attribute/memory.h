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
