/* A recording file, read in one pass: its runs, its sealed records, and what was wrong with it. */
#pragma once

#include "analyzer/recording/model.h"

struct sealed_record {
    const char *type;     /* "sealed_object"... */
    struct object object; /* that it describes; `path` is empty if it has a build ID */
    const char *data;     /* one zstd frame, within the file, or NULL */
    size_t data_bytes;
    uint32_t crc; /* with the size, it tells a copy, as recordings that were joined by cat have */
    struct byte_range range;
};

struct recording {
    char *path;
    struct file_view file;
    VEC(struct run *) runs; /* at least one */
    VEC(struct sealed_record) sealed;
    size_t cut_offset;            /* of a last record that is not whole, or else the size of the file */
    string_list warnings;         /* cuts and damage, each naming the file */
    struct string_pool texts;     /* of the sealed records */
    struct string_pool run_texts; /* of `runs`, which have most of them in common */
};

/* Reads every run. Returns NULL if there is none: the file is empty, foreign, too new or unreadable. */
struct recording *recording_open(const char *path, struct error *err);

struct run_choice {
    /* If not NULL, only the runs that have this name, or whose id begins with it. An index spares reading
     * the others. */
    const char *wanted;
    /* If not NULL, each run is lent to this and then freed, so that memory stays flat. The recording then
     * holds neither runs nor sealed records, and may be an empty shard. */
    void (*visit)(void *context, const struct run *run);
    void *context;
};

struct recording *recording_read(const char *path, const struct run_choice *choice, struct error *err);
void recording_close(struct recording *recording);
