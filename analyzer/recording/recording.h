/* A recording file: its runs, and what was wrong with it. */
#pragma once

#include "analyzer/recording/model.h"
#include "common/base/file.h"

struct recording {
    char *path;
    struct file_view file;
    VEC(struct run *) runs; /* at least one */
    size_t sealed_offset;   /* no symbol data comes before it */
    string_list warnings;   /* cuts and damage, each naming the file */
};

/* Reads every run. Returns NULL if there is none: the file is empty, foreign, too new or unreadable. */
struct recording *recording_open(const char *path, struct error *err);
void recording_close(struct recording *recording);
