/* Which function each piece of the unwinding tables describes. */
#pragma once

#include "analyzer/dwarf/sections.h"

struct frame_entry {
    uint64_t address, code_bytes; /* of the code that it describes; the index gives no size */
    const uint8_t *bytes;         /* its own, in the section */
    size_t size;
};

typedef void frame_visitor(void *context, const struct frame_entry *entry);

struct frame_section {
    struct cursor bytes;
    uint64_t address; /* where it is loaded */
    unsigned address_bytes;
    frame_visitor *visit;
    void *context;
};

/* The file's .eh_frame, which may be empty, without a visitor. It needs no section headers. */
struct frame_section frames_of_file(const struct elf_file *file);

/* The FDEs of .eh_frame, and the pairs of .eh_frame_hdr. False if the section is damaged. */
MUST_CHECK bool frames_visit_descriptions(const struct frame_section *section);
MUST_CHECK bool frames_visit_index(const struct frame_section *section);
