/* The ELF files that sampled processes map. Each is opened at once and held, so that it can be
 * unwound and sealed after a build has deleted or replaced it. */
#pragma once

#include "common/base/map.h"
#include "launcher/session/objects.h"

#include <sys/stat.h>

/* What the kernel adds to the path of a file that is in no folder. */
#define DELETED_SUFFIX " (deleted)"

struct mapped_file {
    int fd; /* whoever takes it over leaves -1 */
    struct unwind_module *module;
    uint32_t object; /* its id in the recording */
    bool sampled, marked;
    bool is_c_library; /* a part of it, or of what runs in every program with it */
    struct stat status;
};

struct mapped_files {
    struct object_table *objects;
    VEC(struct mapped_file) files; /* a released one has no module */
    struct string_pool paths;
    struct int_map by_path; /* the latest file at each of `paths`, as an index in `files` */
    size_t open_count;
    uint64_t
        other_memfd; /* the inode of the last that was no use: a JIT compiler maps its own over and over */
};

/* What the kernel, or the shim, says of a mapping's file. */
struct file_claim {
    uint32_t pid;
    const char *path;
    uint64_t inode;      /* or 0 */
    uint64_t unix_ns;    /* a time at which it was mapped */
    uint64_t start, end; /* of the mapping, or 0 */
};

/* Returns NULL if the file is not ELF, or is out of reach. The pointer holds until the next call. */
struct mapped_file *mapped_files_find(struct mapped_files *files, const struct file_claim *claim);

/* The same for a copy of the file that was at `path`. It borrows the descriptor. */
struct mapped_file *mapped_files_add_copy(struct mapped_files *files, const char *path, int fd);

/* Closes files that are not `marked`: the sampled ones only if `down_to` or more would stay open. */
void mapped_files_release(struct mapped_files *files, size_t down_to);

void mapped_files_free(struct mapped_files *files);
