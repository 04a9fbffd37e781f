/* The perf maps and jitdumps of a run: remembered while it goes on, and copied into it at the end. */
#pragma once

#include "common/base/map.h"
#include "common/unwind/space.h"
#include "common/wire/writer.h"
#include "launcher/sampler/stack_table.h"

/* Where any runtime may write one, given its pid. */
#define PERF_MAP_PATH "/tmp/perf-%u.map"

/* A zeroed one is empty. */
struct jit_files {
    VEC(struct jit_file {
        uint32_t pid;
        uint32_t user; /* the process's, or else the recorder's */
        const char *path;
        bool remove;
        struct code_space files; /* the process's ELF files, whose own symbols name their code */
    })
    files;
    struct string_pool known; /* their paths */
};

/* Whether the base name is one that runtimes give their jitdump. */
bool jit_files_is_dump(const char *path);

/* The file need not exist yet. `path` is untrusted, and ignored unless it has the name of such a file.
 * Methods that lie in a file of `space`, which may be NULL, will be left out: Node lists all its builtins. */
void jit_files_add(struct jit_files *files, uint32_t pid, const char *path, bool remove,
                   const struct code_space *space);

/* Writes `jit` records, from a process's jitdump and what only its map has, with the source of the `sampled`
 * frames, which it sorts. Files last changed before `since_unix_ns` are left over from some other process
 * with that pid, and are not touched. */
void jit_files_collect(struct jit_files *files, struct wire_writer *writer, frame_list *sampled,
                       uint64_t since_unix_ns);

void jit_files_free(struct jit_files *files);
