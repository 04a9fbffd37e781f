/* A Go executable that the run has started. */
#pragma once

#include "launcher/runtimes/go_file.h"

#include <sys/stat.h>

struct go_program {
    struct stat status;
    uint64_t entry_link_address;
    bool is_go_tool; /* the `go` command, whose work is all in its children */
    struct go_file file;
};

/* NULL unless the file is a Go executable. */
struct go_program *go_program_open(const char *path);
void go_program_free(struct go_program *program);
