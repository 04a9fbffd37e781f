/* The sampled processes and threads as they are now: their code, and their names.
 * Whoever is not known, having run before sampling began, is looked up in /proc. */
#pragma once

#include "common/unwind/space.h"
#include "launcher/sampler/jit_files.h"
#include "launcher/sampler/mapped_files.h"

enum { THREAD_NAME_BYTES = 16, ANONYMOUS_CHECKS = 2 };

/* In its ranges, `kind` is an enum frame_kind, and the `owner` of a FRAME_FILE is an index in `files`.
 * That of a FRAME_JIT is 1 if its file was deleted. A range has `checks_left` while it may be other than its
 * kind says: see moved_code.h. */
struct process {
    uint32_t pid, threads;
    struct code_space space;
    uint64_t reread_t; /* when /proc was last asked for its mappings */
    bool ran_jit_code;
    uint64_t search_misses, searched_bytes; /* in looking for the origin of anonymous code */
    uint64_t interpreter_code; /* an address in its interpreter, if that samples itself; else 0 */
};

struct thread {
    uint32_t pid;
    char name[THREAD_NAME_BYTES];
    bool announced;       /* the recording has this name */
    bool has_user_frames; /* some sample of it had */
    /* For an interpreter's thread, which samples itself: what perf events have seen since it last did. */
    bool interpreted;
    uint64_t unanswered, withheld_weight, kept_weight;
};

struct tasks {
    struct int_map processes, threads; /* by id, to pointers */
    VEC(struct process *) spare;       /* the unwinder asks that spaces be reused, not freed */
    struct mapped_files files;
    struct jit_files jit;
    struct unwind_module *vdso;
    size_t file_budget;
    uint64_t unix_offset_ns; /* from a `t` to the time of day */
};

/* An executable mapping. If `end` is 0, it is all the code of a file that is loaded `start` bytes above
 * its link-time addresses. */
struct mapping {
    uint32_t pid;
    uint64_t t, start, end, file_offset, inode;
    const char *path;
    bool is_data; /* not executable after all: only tasks_read_maps lists those */
};
typedef VEC(struct mapping) mapping_list;

void tasks_init(struct tasks *tasks, struct object_table *objects);
void tasks_free(struct tasks *tasks);

NEVER_NULL struct process *tasks_process(struct tasks *tasks, uint32_t pid);
NEVER_NULL struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);

/* A new thread or process, made by the thread `parent_tid` of `parent_pid`. */
void tasks_fork(struct tasks *tasks, uint32_t pid, uint32_t tid, uint32_t parent_pid, uint32_t parent_tid);
void tasks_exec(struct tasks *tasks, uint32_t pid);
void tasks_exit(struct tasks *tasks, uint32_t pid, uint32_t tid);
void tasks_rename(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name);
void tasks_map(struct tasks *tasks, const struct mapping *mapping);

/* The same for a mapping whose file is known. */
void tasks_map_file(struct tasks *tasks, const struct mapping *mapping, const struct mapped_file *file);

/* The ELF file behind a mapping, or NULL. The pointer holds until the next call. */
const struct mapped_file *tasks_file_of(struct tasks *tasks, const struct mapping *mapping);

/* All that a process has mapped now, by address. Paths point into `text`; the caller frees both. */
mapping_list tasks_read_maps(uint32_t pid, struct buffer *text);

/* Fills the holes in a process's space from /proc, at most ten times a second. True if it filled any. */
bool tasks_reread(struct tasks *tasks, struct process *process, uint64_t t);
