/* Replays forks, execs, exits and mappings, which its caller gives it in order of time. */
#include "launcher/sampler/tasks.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/samples/block.h"
#include "common/unwind/module.h"
#include "launcher/host/build_id.h"

#include <sys/param.h>
#include <sys/resource.h>

enum { MAX_HELD_FILES = 4096, MAX_MAPS_BYTES = 64 << 20 };
#define REREAD_INTERVAL_NS (100 * NS_PER_MS)

static void *find(const struct int_map *map, uint32_t id)
{
    const uint64_t *slot = int_map_find(map, id);
    return slot ? (void *)(uintptr_t)*slot : NULL;
}

void tasks_init(struct tasks *tasks, struct object_table *objects)
{
    *tasks = (struct tasks){
        .files = {.objects = objects},
        .unix_offset_ns = clock_read_ns(CLOCK_REALTIME) - monotonic_ns(),
    };
}

struct process *tasks_process(struct tasks *tasks, uint32_t pid)
{
    struct process *process = find(&tasks->processes, pid);
    if (process)
        return process;
    process = tasks->spare.count ? tasks->spare.items[--tasks->spare.count] : xcalloc(1, sizeof *process);
    *process = (struct process){.pid = pid, .space = process->space};
    *int_map_slot(&tasks->processes, pid) = (uintptr_t)process;
    return process;
}

static struct thread *add_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    free(find(&tasks->threads, tid));
    struct thread *thread = xcalloc(1, sizeof *thread);
    thread->pid = pid;
    *int_map_slot(&tasks->threads, tid) = (uintptr_t)thread;
    tasks_process(tasks, pid)->threads++;
    return thread;
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct thread *thread = find(&tasks->threads, tid);
    return thread && thread->pid == pid ? thread : add_thread(tasks, pid, tid);
}

void tasks_fork(struct tasks *tasks, uint32_t pid, uint32_t tid, uint32_t parent_pid, uint32_t parent_tid)
{
    const struct process *parent = find(&tasks->processes, parent_pid);
    if (pid != parent_pid) {
        tasks_exec(tasks, pid);
        tasks_process(tasks, pid)->threads = 0;
        if (parent) {
            code_space_copy(&tasks_process(tasks, pid)->space, &parent->space);
            tasks_process(tasks, pid)->interpreter_code = parent->interpreter_code;
        }
    }
    struct thread *thread = add_thread(tasks, pid, tid);
    const struct thread *maker = find(&tasks->threads, parent_tid);
    if (maker && maker != thread)
        memcpy(thread->name, maker->name, sizeof thread->name);
}

void tasks_exec(struct tasks *tasks, uint32_t pid)
{
    struct process *process = tasks_process(tasks, pid);
    code_space_clear(&process->space);
    struct thread *thread = find(&tasks->threads, pid);
    if (thread)
        thread->interpreted = false;
    process->threads = thread != NULL;
    process->interpreter_code = 0;
    process->reread_t = process->search_misses = process->searched_bytes = 0;
    process->ran_jit_code = false;
}

void tasks_exit(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct thread *thread = find(&tasks->threads, tid);
    if (!thread)
        return;
    free(thread);
    int_map_remove(&tasks->threads, tid);
    struct process *process = find(&tasks->processes, pid);
    if (process && process->threads-- <= 1) {
        code_space_clear(&process->space);
        int_map_remove(&tasks->processes, pid);
        VEC_PUSH(&tasks->spare, process);
    }
}

void tasks_rename(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name)
{
    struct thread *thread = tasks_thread(tasks, pid, tid);
    if (strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    snprintf(thread->name, sizeof thread->name, "%.*s", THREAD_NAME_BYTES - 1, name);
    thread->announced = false;
}

/* A build or a test suite may run more programs than there are descriptors. */
static void release_unmapped_files(struct tasks *tasks)
{
    /* Asked each time, because the launcher raises the limit once the command has started. */
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    tasks->file_budget =
        descriptors.rlim_cur / 2 < MAX_HELD_FILES ? descriptors.rlim_cur / 2 : MAX_HELD_FILES;
    if (tasks->files.open_count < tasks->file_budget)
        return;
    for (size_t i = 0; i < tasks->processes.capacity; i++) {
        const struct int_map_entry *entry = &tasks->processes.entries[i];
        if (!entry->used)
            continue;
        VEC_EACH (range, &((struct process *)(uintptr_t)entry->value)->space.ranges)
            if (range->kind == FRAME_FILE)
                tasks->files.files.items[range->owner].marked = true;
    }
    mapped_files_release(&tasks->files, tasks->file_budget * 3 / 4);
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"};
    return text_starts_with_any(path, prefixes, COUNT_OF(prefixes)) || path[0] != '/';
}

const struct mapped_file *tasks_file_of(struct tasks *tasks, const struct mapping *mapping)
{
    /* A memfd may hold a whole program. */
    if (is_anonymous(mapping->path) && !text_starts_with(mapping->path, "/memfd:"))
        return NULL;
    if (tasks->files.open_count >= tasks->file_budget)
        release_unmapped_files(tasks);
    struct file_claim claim = {mapping->pid,   mapping->path,
                               mapping->inode, mapping->t + tasks->unix_offset_ns,
                               mapping->start, mapping->end};
    return mapped_files_find(&tasks->files, &claim);
}

/* Where it covers a file's code, it is presumed to be a copy: that is how programs move onto huge pages. */
static void map_anonymous(struct code_space *space, const struct mapping *mapping)
{
    uint64_t start = mapping->start, end = mapping->end;
    VEC(struct code_range) covered = {0};
    for (const struct code_range *old = code_space_from(space, start); old && old->start < end;
         old = code_space_from(space, old->end))
        if (old->kind == FRAME_FILE)
            VEC_PUSH(&covered, {MAX(old->start, start), MIN(old->end, end), old->bias, old->module,
                                FRAME_FILE, old->owner, .checks_left = 1});
    code_space_map(space, &(struct code_range){start, end, .kind = FRAME_JIT,
                                               .owner = text_ends_with(mapping->path, DELETED_SUFFIX),
                                               .checks_left = ANONYMOUS_CHECKS});
    VEC_EACH (copy, &covered)
        code_space_map(space, copy);
    VEC_FREE(&covered);
}

/* `range` has the module, which may be NULL, its kind and its owner. */
static void map_module(struct tasks *tasks, const struct mapping *mapping, struct code_range range)
{
    uint64_t link_addr;
    range.start = mapping->start;
    range.end = mapping->end;
    if (range.module && !mapping->end) {
        unwind_module_code_span(range.module, &range.start, &range.end);
        range.bias = mapping->start;
        range.start += range.bias;
        range.end += range.bias;
    } else if (range.module && unwind_module_link_addr(range.module, mapping->file_offset,
                                                       mapping->end - mapping->start, &link_addr)) {
        range.bias = mapping->start - link_addr;
    } else {
        range = (struct code_range){.start = mapping->start, .end = mapping->end, .kind = FRAME_UNKNOWN};
    }
    code_space_map(&tasks_process(tasks, mapping->pid)->space, &range);
}

void tasks_map_file(struct tasks *tasks, const struct mapping *mapping, const struct mapped_file *file)
{
    map_module(tasks, mapping,
               (struct code_range){.module = file->module,
                                   .kind = FRAME_FILE,
                                   .owner = (uint32_t)(file - tasks->files.files.items)});
}

/* Code in no ELF file counts as JIT code: .NET's maps also name what it loads from assemblies. */
void tasks_map(struct tasks *tasks, const struct mapping *mapping)
{
    /* A runtime maps its jitdump only to tell profilers where it is. */
    if (jit_files_is_dump(mapping->path) && !file_is_elf(mapping->path)) {
        jit_files_add(&tasks->jit, mapping->pid, mapping->path, false,
                      &tasks_process(tasks, mapping->pid)->space);
        return;
    }
    if (text_equal(mapping->path, "[vdso]")) {
        /* A 32-bit process has another vDSO, which it maps below 4 GiB. */
        if (!tasks->vdso)
            tasks->vdso = unwind_module_open_vdso();
        map_module(tasks, mapping,
                   (struct code_range){.module = mapping->start > UINT32_MAX ? tasks->vdso : NULL,
                                       .kind = FRAME_VDSO});
        return;
    }
    const struct mapped_file *file = tasks_file_of(tasks, mapping);
    if (file)
        tasks_map_file(tasks, mapping, file);
    else
        map_anonymous(&tasks_process(tasks, mapping->pid)->space, mapping);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool parse_maps_line(char *line, struct mapping *mapping)
{
    char *at;
    mapping->start = strtoull(line, &at, 16);
    if (*at != '-')
        return false;
    mapping->end = strtoull(at + 1, &at, 16);
    if (strnlen(at, 6) < 6)
        return false;
    mapping->is_data = at[3] != 'x';
    mapping->file_offset = strtoull(at + 6, &at, 16);
    at += strspn(at, " ");
    mapping->inode = strtoull(at + strcspn(at, " "), &at, 10);
    mapping->path = at + strspn(at, " ");
    return mapping->start < mapping->end;
}

mapping_list tasks_read_maps(uint32_t pid, struct buffer *text)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/maps", pid);
    mapping_list maps = {0};
    struct error ignored;
    if (!file_read(path, MAX_MAPS_BYTES, text, &ignored) || !text->size)
        return maps;
    struct mapping mapping = {.pid = pid, .t = monotonic_ns()};
    for (char *rest = text->data, *line; (line = strsep(&rest, "\n"));)
        if (parse_maps_line(line, &mapping))
            VEC_PUSH(&maps, mapping);
    return maps;
}

bool tasks_reread(struct tasks *tasks, struct process *process, uint64_t t)
{
    if (process->reread_t && t - process->reread_t < REREAD_INTERVAL_NS)
        return false;
    process->reread_t = t;
    uint64_t changes = process->space.changes;
    struct buffer text = {0};
    mapping_list maps = tasks_read_maps(process->pid, &text);
    VEC_EACH (mapping, &maps) {
        const struct code_range *known = code_space_find(&process->space, mapping->start);
        if (!mapping->is_data && (!known || (known->kind == FRAME_JIT && known->end < mapping->end)))
            tasks_map(tasks, mapping);
    }
    VEC_FREE(&maps);
    buffer_free(&text);
    return process->space.changes != changes;
}

void tasks_free(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->threads.capacity; i++)
        if (tasks->threads.entries[i].used)
            free((struct thread *)(uintptr_t)tasks->threads.entries[i].value);
    for (size_t i = 0; i < tasks->processes.capacity; i++)
        if (tasks->processes.entries[i].used)
            VEC_PUSH(&tasks->spare, (struct process *)(uintptr_t)tasks->processes.entries[i].value);
    VEC_EACH (process, &tasks->spare) {
        code_space_clear(&(*process)->space);
        free(*process);
    }
    VEC_FREE(&tasks->spare);
    int_map_free(&tasks->threads);
    int_map_free(&tasks->processes);
    mapped_files_free(&tasks->files);
    jit_files_free(&tasks->jit);
    unwind_module_free(tasks->vdso);
}
