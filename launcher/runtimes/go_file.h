/* What a Go executable says of itself, and where its runtime keeps the collector's figures. */
#pragma once

#include "common/base/elf_view.h"
#include "common/base/vec.h"

/* The runtime's variables that hold them, and the most that is searched for one. */
enum go_variable { GO_MEMSTATS, GO_CONTROLLER, GO_MAX_PROCS, GO_VARIABLES };
enum { GO_MAX_SEARCHED_BYTES = 1 << 20 };

struct go_file {
    char *version;        /* "1.22.3", or NULL before Go 1.18 */
    string_list settings; /* "KEY=VALUE": the build's, where they bear on speed */
    /* Each is the variable itself, or in a stripped file the data among which it lies, or empty. */
    struct go_range {
        uint64_t link_address, size_bytes;
    } variables[GO_VARIABLES];
    bool has_symbols;
};

/* Returns false, with nothing to free, if the file is not Go's. */
bool go_file_read(struct go_file *file, const struct elf_view *elf);
void go_file_free(struct go_file *file);
