/* A Go executable that the run has started, kept open in case it is deleted before the run ends. */
#pragma once

#include "launcher/runtimes/go_memory.h"

#include <sys/stat.h>

struct go_program {
    int fd;
    struct stat status; /* when it was opened */
    struct elf_view elf;
    struct go_file file;
    bool layout_sought;
    const char *no_layout; /* the reason, once it has been sought */
    struct go_layout layout;
};

/* NULL unless the file is a Go executable. */
struct go_program *go_program_open(const char *path);
void go_program_free(struct go_program *program);

/* Reads the layout on the first call. Returns NULL, or the reason that there is none. */
const char *go_program_need_layout(struct go_program *program);
