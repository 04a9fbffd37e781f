/* Listing a tree takes too long to do at every look. But ids are given out in order, and /proc/loadavg ends
 * with the last one: so as a rule only the new ids are looked up. */
#include "launcher/sampler/wait_tasks.h"

#include "common/base/clock.h"
#include "common/base/file.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* A task gets its id a moment before it appears, and a container may fake /proc/loadavg. */
enum { MOST_NEW_IDS = 64, SOONEST_LISTING_MS = 20, LISTINGS_A_DOUBLING = 4 };
#define LATEST_LISTING_NS NS_PER_SECOND

void watched_tasks_init(struct watched_tasks *tasks, const struct process_tree *tree)
{
    *tasks = (struct watched_tasks){tree, .last_pid_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
                                    .searched_t = monotonic_ns()};
    tasks->began_t = tasks->searched_t;
    /* The files that are mapped take up to half of the descriptors. */
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    tasks->most_fd = descriptors.rlim_cur / 4 < INT32_MAX ? (int)(descriptors.rlim_cur / 4) : INT32_MAX;
}

static void *find(const struct int_map *map, pid_t id)
{
    const uint64_t *slot = int_map_find(map, (uint64_t)id);
    return slot ? (void *)(uintptr_t)*slot : NULL;
}

struct watched_thread *watched_thread_find(const struct watched_tasks *tasks, pid_t tid)
{
    return find(&tasks->thread_by_id, tid);
}

struct watched_process *watched_process_find(const struct watched_tasks *tasks, pid_t pid)
{
    return find(&tasks->process_by_id, pid);
}

bool watched_thread_read(const struct watched_tasks *tasks, struct watched_thread *thread,
                         enum thread_file file, char *text, size_t capacity)
{
    static const char *const names[THREAD_FILES] = {"schedstat", "syscall"};
    int fd = thread->fds[file];
    if (fd < 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", thread->process->pid, thread->tid, names[file]);
        if ((fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
            return false;
    }
    ssize_t size = pread(fd, text, capacity - 1, 0);
    if (fd < tasks->most_fd)
        thread->fds[file] = fd;
    else
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

/* Returns false if there is no such task. */
static bool add_if_own(struct watched_tasks *tasks, pid_t tid, bool is_listed, uint64_t t)
{
    char path[32], status[512];
    if (watched_thread_find(tasks, tid))
        return true;
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    if (!file_read_short(path, status, sizeof status))
        return false;
    const char *group = strstr(status, "\nTgid:"), *parent = strstr(status, "\nPPid:");
    if (!group || !parent || strstr(status, "\nState:\tZ"))
        return true;
    pid_t pid = (pid_t)strtol(group + strlen("\nTgid:"), NULL, 10);
    pid_t ppid = (pid_t)strtol(parent + strlen("\nPPid:"), NULL, 10);
    struct watched_process *process = watched_process_find(tasks, pid);
    bool is_own = is_listed || process || watched_process_find(tasks, ppid) ||
                  (ppid == getpid() && !process_tree_is_stranger(tasks->tree, pid));
    struct thread_times times;
    if (!is_own || !thread_times_read(pid, tid, &times))
        return true;
    struct watched_thread *thread = xcalloc(1, sizeof *thread);
    *thread = (struct watched_thread){tid, process, {-1, -1}, wait_ledger_new(tasks->searched_t, t, times)};
    if (!process) {
        process = thread->process = xcalloc(1, sizeof *process);
        *process = (struct watched_process){pid, ppid, thread->ledger.born_t};
        *int_map_slot(&tasks->process_by_id, (uint64_t)pid) = (uintptr_t)process;
    }
    process->thread_count++;
    if (tid == pid)
        process->main = thread;
    *int_map_slot(&tasks->thread_by_id, (uint64_t)tid) = (uintptr_t)thread;
    VEC_PUSH(&tasks->threads, thread);
    return true;
}

static void list_all(struct watched_tasks *tasks, uint64_t t)
{
    pid_list pids = {0}, tids = {0};
    process_tree_list(tasks->tree, &pids);
    VEC_EACH (pid, &pids)
        process_threads(*pid, &tids);
    VEC_EACH (tid, &tids)
        add_if_own(tasks, *tid, true, t);
    VEC_FREE(&pids);
    VEC_FREE(&tids);
    tasks->listed_t = t;
}

void watched_tasks_search(struct watched_tasks *tasks, uint64_t t)
{
    char text[128] = "";
    const char *last = pread(tasks->last_pid_fd, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    pid_t last_pid = last ? (pid_t)strtol(last, NULL, 10) : 0, settled = last_pid;
    uint64_t listing_ns =
        MIN(SOONEST_LISTING_MS * NS_PER_MS + (t - tasks->began_t) / LISTINGS_A_DOUBLING, LATEST_LISTING_NS);
    const char *slash = strchr(text, '/'),
               *runnable = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    tasks->runnable = runnable ? (int)strtol(runnable, NULL, 10) : 0;
    if (last_pid < tasks->last_pid || last_pid - tasks->last_pid > MOST_NEW_IDS ||
        t - tasks->listed_t > listing_ns) {
        list_all(tasks, t);
    } else {
        /* The newest that is missing is tried once more. */
        for (pid_t tid = tasks->last_pid + 1; tid <= last_pid; tid++)
            if (!add_if_own(tasks, tid, false, t) && tid == last_pid && tid != tasks->missing_id)
                settled = (tasks->missing_id = tid) - 1;
    }
    tasks->last_pid = settled;
    tasks->searched_t = t;
}

void watched_process_forget_program(struct watched_process *process)
{
    remote_interpreter_free(&process->interpreter);
    hotspot_free(process->hotspot);
    process->hotspot = NULL;
    process->has_run_jit_code = false;
    process->goroutines = (struct goroutines){.waits = process->goroutines.waits};
    int_map_free(&process->known_fps);
    int_map_free(&process->site_by_place);
}

static void remove_thread(struct watched_tasks *tasks, struct watched_thread *thread)
{
    struct watched_process *process = thread->process;
    for (size_t i = 0; i < THREAD_FILES; i++)
        if (thread->fds[i] >= 0)
            close(thread->fds[i]);
    if (process->main == thread)
        process->main = NULL;
    int_map_remove(&tasks->thread_by_id, (uint64_t)thread->tid);
    VEC_FREE(&thread->ledger.waits);
    free(thread);
    if (--process->thread_count)
        return;
    int_map_remove(&tasks->process_by_id, (uint64_t)process->pid);
    watched_process_forget_program(process);
    VEC_FREE(&process->goroutines.waits);
    free(process);
}

void watched_tasks_sweep(struct watched_tasks *tasks)
{
    size_t kept = 0;
    VEC_EACH (thread, &tasks->threads) {
        if ((*thread)->has_ended)
            remove_thread(tasks, *thread);
        else
            tasks->threads.items[kept++] = *thread;
    }
    tasks->threads.count = kept;
}

void watched_tasks_free(struct watched_tasks *tasks)
{
    VEC_EACH (thread, &tasks->threads)
        remove_thread(tasks, *thread);
    VEC_FREE(&tasks->threads);
    int_map_free(&tasks->thread_by_id);
    int_map_free(&tasks->process_by_id);
    if (tasks->last_pid_fd >= 0)
        close(tasks->last_pid_fd);
}
