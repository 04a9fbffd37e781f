/* Where the fields of Go's runtime variables lie, from the executable's own DWARF. */
#pragma once

#include "launcher/runtimes/go_file.h"

enum go_field {
    GO_NUM_GC,
    GO_NUM_FORCED_GC,
    GO_PAUSE_TOTAL_NS,
    GO_RECENT_PAUSES_NS,
    GO_CPU_FRACTION,
    GO_TOTAL_ALLOC,
    GO_HEAP_IN_USE,
    GO_HEAP_FREE,
    GO_HEAP_RELEASED,
    GO_PERCENT,
    GO_MEMORY_LIMIT,
    GO_FIELDS
};

enum { GO_RECENT_PAUSES = 256, GO_MAX_DWARF_BYTES = 256 << 20 };

/* Each field lies wholly within its variable, and is aligned. */
struct go_layout {
    struct go_place {
        enum go_variable variable;
        size_t offset, size_bytes;
    } fields[GO_FIELDS];
};

/* Returns NULL, or the reason that it could not. It inflates .debug_info, which takes milliseconds. */
const char *go_layout_read(struct go_layout *layout, const struct go_file *file, const struct elf_view *elf);
