/* A table of system calls gives the first answer. Every lock, queue and join is the same call, futex, so
 * there a table of the functions that make the call gives a better one. */
#include "launcher/sampler/wait_reasons.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/sampler/remote_memory.h"
#include "launcher/sampler/wait_hints.h"

#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 16, /* of those that a thread polls */
    COMMAND_BYTES = 72,
    SOCKETS_REST_FACTOR = 50, /* reading their table takes a millisecond or more */
    MOST_SOCKETS = 1 << 14,
};

bool blocked_call_parse(const char *text, struct blocked_call *call)
{
    char *at;
    *call = (struct blocked_call){strtol(text, &at, 10)};
    if (at == text)
        return false;
    for (size_t i = 0; call->number >= 0 && i < CALL_ARGUMENTS; i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return true;
}

struct question {
    struct wait_reasons *reasons;
    const struct blocked_thread *blocked;
    pid_t tid;
    const uint64_t *arguments;
    const char *word; /* of the call's row */
};

static struct wait_reason reason(enum wait_class class, const char *word, const char *name)
{
    struct wait_reason made = {class};
    snprintf(made.text, sizeof made.text, "%.24s%s%.128s", word, *name ? ": " : "", name);
    return made;
}

static struct wait_reason for_process(const char *word, pid_t pid)
{
    string_list argv = {0};
    struct buffer command = {0};
    process_argv(pid, &argv);
    VEC_EACH (argument, &argv)
        if (command.size <= COMMAND_BYTES)
            buffer_printf(&command, "%s%s", command.size ? " " : "",
                          command.size ? *argument : path_base_name(*argument));
    if (command.size > COMMAND_BYTES) {
        size_t size = COMMAND_BYTES;
        while (size && (command.data[size] & 0xc0) == 0x80)
            size--;
        buffer_truncate(&command, size);
        buffer_puts(&command, "...");
    }
    for (char *at = command.data; at && (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    struct wait_reason made = reason(WAIT_PROCESS, word, buffer_text(&command));
    made.awaited = pid;
    string_list_free(&argv);
    buffer_free(&command);
    return made;
}

/* Of several children, a shell waits for the youngest. */
static pid_t youngest_child(const struct question *q)
{
    const struct watched_tasks *tasks = q->reasons->tasks;
    for (size_t i = tasks->threads.count; i-- > 0;)
        if (tasks->threads.items[i]->process->ppid == q->blocked->thread->process->pid &&
            tasks->threads.items[i]->process->main == tasks->threads.items[i])
            return tasks->threads.items[i]->tid;
    return 0;
}

/* An id means nothing here if the process has a namespace of its own. */
static struct wait_reason for_child(const struct question *q, pid_t pid)
{
    return for_process("child",
                       pid > 0 && watched_process_find(q->reasons->tasks, pid) ? pid : youngest_child(q));
}

static bool read_link(pid_t tid, int fd, char *link, size_t link_bytes, char *target)
{
    snprintf(link, link_bytes, "/proc/%d/fd/%d", tid, fd);
    ssize_t size = readlink(link, target, PATH_MAX - 1);
    target[MAX(size, 0)] = '\0';
    return size > 0;
}

/* The other end is sought among the standard streams of the run's youngest processes. */
static struct wait_reason for_pipe(const struct question *q, const char *pipe, bool reads)
{
    const struct watched_tasks *tasks = q->reasons->tasks;
    const struct watched_process *own = q->blocked->thread->process;
    char link[64], target[PATH_MAX];
    for (size_t i = tasks->threads.count, tried = 0; i-- > 0 && tried < MOST_DESCRIPTORS;) {
        const struct watched_process *other = tasks->threads.items[i]->process;
        if (other == own || other->main != tasks->threads.items[i])
            continue;
        tried++;
        for (int fd = reads ? STDOUT_FILENO : STDIN_FILENO; fd <= (reads ? STDERR_FILENO : STDIN_FILENO);
             fd++) {
            if (!read_link(other->pid, fd, link, sizeof link, target) || !text_equal(target, pipe))
                continue;
            /* A child's own children have its streams too. */
            for (const struct watched_process *up = other; up && up != own;
                 up = watched_process_find(tasks, up->ppid))
                if (up->ppid == own->pid)
                    return for_process("child", up->pid);
            return for_process(reads ? "pipe from" : "pipe to", other->pid);
        }
    }
    return reason(WAIT_PIPE, "pipe", "");
}

/* When connections come too fast to be looked up, each is taken to be like the last with its descriptor. */
static struct wait_reason for_socket(const struct question *q, const char *link, uint64_t inode)
{
    struct wait_reasons *reasons = q->reasons;
    uint64_t by_link = hash_bytes(link, strlen(link)), began_t = monotonic_ns();
    const uint64_t *number = int_map_find(&reasons->socket_by_key, inode);
    if (!number && began_t < reasons->sockets_due_t)
        number = int_map_find(&reasons->socket_by_key, by_link);
    struct socket_name name =
        number ? reasons->sockets.items[*number - 1] : socket_name_of(q->tid, link, inode);
    if (!number && name.role) {
        if (reasons->sockets.count == MOST_SOCKETS) {
            reasons->sockets.count = 0;
            int_map_free(&reasons->socket_by_key);
        }
        VEC_PUSH(&reasons->sockets, name);
        *int_map_slot(&reasons->socket_by_key, inode) = reasons->sockets.count;
        *int_map_slot(&reasons->socket_by_key, by_link) = reasons->sockets.count;
    }
    if (!number)
        reasons->sockets_due_t = began_t + (monotonic_ns() - began_t) * SOCKETS_REST_FACTOR;
    return name.role == SOCKET_SERVER ? reason(WAIT_REQUEST, "client of socket", name.address)
                                      : reason(WAIT_SOCKET, "socket", name.address);
}

static struct wait_reason for_descriptor(const struct question *q, int fd, bool reads)
{
    char link[64], target[PATH_MAX];
    if (!read_link(q->tid, fd, link, sizeof link, target))
        return reason(WAIT_DEVICE, q->word, "");
    if (text_starts_with(target, "pipe:["))
        return for_pipe(q, target, reads);
    if (text_starts_with(target, "socket:["))
        return for_socket(q, link, strtoull(target + strlen("socket:["), NULL, 10));
    if (strstr(target, "pidfd") && *target != '/')
        return for_child(q, 0);
    if (*target != '/')
        return text_ends_with(target, "[timerfd]") ? reason(WAIT_SLEEP, "sleep", "")
                                                   : reason(WAIT_EVENT, "event", "");
    /* The end of a long path says more than its start. */
    enum { NAME_BYTES = 120 };
    const char *name =
        strlen(target) > NAME_BYTES ? strchr(target + strlen(target) - NAME_BYTES, '/') : target;
    return reason(text_starts_with(target, "/dev/pts/") || text_starts_with(target, "/dev/tty") ? WAIT_PIPE
                                                                                                : WAIT_DEVICE,
                  q->word, name ? name + (name != target) : path_base_name(target));
}

static struct wait_reason in_read(const struct question *q)
{
    return for_descriptor(q, (int)q->arguments[0], true);
}

static struct wait_reason in_write(const struct question *q)
{
    return for_descriptor(q, (int)q->arguments[0], false);
}

static struct wait_reason in_file_lock(const struct question *q)
{
    struct wait_reason made = in_write(q);
    made.class = WAIT_LOCK;
    return made;
}

static struct wait_reason with_path(const struct question *q, uint64_t address)
{
    char path[128] = "";
    remote_memory_copy(q->tid, address, path, sizeof path - 1);
    return reason(WAIT_DEVICE, q->word, path);
}

static struct wait_reason in_path_at(const struct question *q)
{
    return with_path(q, q->arguments[1]);
}

static struct wait_reason in_path(const struct question *q)
{
    return with_path(q, q->arguments[0]);
}

/* Event loops keep pipes and the like of their own, so the descriptor that says most is taken. */
static void consider(const struct question *q, int fd, bool reads, struct wait_reason *best)
{
    static const uint8_t ranks[WAIT_CLASSES] = {
        [WAIT_PROCESS] = 4, [WAIT_SOCKET] = 3, [WAIT_REQUEST] = 2, [WAIT_DEVICE] = 1};
    struct wait_reason made = for_descriptor(q, fd, reads);
    if (best->class != WAIT_SLEEP && made.class == WAIT_SOCKET && !strchr(made.text, ':'))
        made.class = WAIT_PIPE;
    if (best->class == WAIT_SLEEP || ranks[made.class] > ranks[best->class])
        *best = made;
    else if (!ranks[best->class])
        *best = reason(WAIT_EVENT, "event", "");
    else if (made.class == best->class && !text_equal(made.text, best->text))
        best->is_one_of_several = true;
}

static struct wait_reason in_poll(const struct question *q)
{
    struct wait_reason best = reason(WAIT_SLEEP, "sleep", "");
    struct pollfd fds[MOST_DESCRIPTORS];
    size_t count =
        remote_memory_copy(q->tid, q->arguments[0], fds, MIN(q->arguments[1], COUNT_OF(fds)) * sizeof *fds) /
        sizeof *fds;
    for (size_t i = 0; i < count; i++)
        if (fds[i].fd >= 0)
            consider(q, fds[i].fd, !(fds[i].events & POLLOUT), &best);
    return best;
}

static struct wait_reason in_select(const struct question *q)
{
    struct wait_reason best = reason(WAIT_SLEEP, "sleep", "");
    size_t considered = 0, count = MIN((uint32_t)q->arguments[0], FD_SETSIZE);
    for (size_t set = 1; set <= 2; set++) {
        uint8_t bits[FD_SETSIZE / 8] = {0};
        remote_memory_copy(q->tid, q->arguments[set], bits, (count + 7) / 8);
        for (size_t fd = 0; fd < count; fd++)
            if (bits[fd / 8] >> fd % 8 & 1 && considered++ < MOST_DESCRIPTORS)
                consider(q, (int)fd, set == 1, &best);
    }
    /* make waits so for a job to end, or for leave to start another. */
    return best.class != WAIT_SOCKET && best.class != WAIT_PROCESS && q->arguments[5] && !q->arguments[4] &&
                   youngest_child(q)
               ? for_child(q, 0)
               : best;
}

static struct wait_reason in_epoll(const struct question *q)
{
    struct wait_reason best = reason(WAIT_EVENT, "event", "");
    char path[64], info[MOST_DESCRIPTORS * 96];
    snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", q->tid, (int)q->arguments[0]);
    if (file_read_short(path, info, sizeof info))
        for (char *at = info; (at = strstr(at, "\ntfd:"));)
            consider(q, (int)strtol(at + strlen("\ntfd:"), &at, 10), true, &best);
    return best;
}

static struct wait_reason in_wait4(const struct question *q)
{
    return for_child(q, (pid_t)q->arguments[0]);
}

static struct wait_reason in_waitid(const struct question *q)
{
    return for_child(q, q->arguments[0] == P_PID ? (pid_t)q->arguments[1] : 0);
}

static struct wait_reason in_vfork(const struct question *q)
{
    return for_child(q, 0);
}

/* Shells, and wrappers such as timeout, wait so for SIGCHLD. */
static struct wait_reason in_signal_wait(const struct question *q)
{
    return q->tid == q->blocked->thread->process->pid && youngest_child(q) ? for_child(q, 0)
                                                                           : reason(WAIT_EVENT, "signal", "");
}

/* The C library's mutex sleeps on the value 2, its join on the thread's id, and its semaphore on 0. */
static struct wait_reason in_futex(const struct question *q)
{
    enum { CONTENDED = 2, LOCK_PI2 = 13 };
    uint64_t operation = q->arguments[1] & (uint64_t)FUTEX_CMD_MASK & UINT32_MAX;
    pid_t value = (pid_t)q->arguments[2];
    char thread[64];
    snprintf(thread, sizeof thread, "/proc/%d/task/%d", q->tid, value);
    if (value > CONTENDED && access(thread, F_OK) == 0)
        return (struct wait_reason){WAIT_THREAD, value, "thread"};
    if (value == CONTENDED || operation == FUTEX_LOCK_PI || operation == LOCK_PI2)
        return reason(WAIT_LOCK, "lock", "");
    return operation == FUTEX_WAIT_BITSET && !value ? reason(WAIT_SEMAPHORE, "lock", "")
                                                    : reason(WAIT_EVENT, "condition", "");
}

static const struct call_kind {
    long number;
    const char *word;
    struct wait_reason (*ask)(const struct question *q); /* or NULL if the word and the class say it all */
    enum wait_class class;
} call_kinds[] = {
    {SYS_futex, "", in_futex},
    {SYS_clock_nanosleep, "sleep", NULL, WAIT_SLEEP},
    {SYS_nanosleep, "sleep", NULL, WAIT_SLEEP},
    {SYS_restart_syscall, "sleep", NULL, WAIT_SLEEP},
    {SYS_read, "read", in_read},
    {SYS_readv, "read", in_read},
    {SYS_pread64, "read", in_read},
    {SYS_preadv, "read", in_read},
    {SYS_preadv2, "read", in_read},
    {SYS_getdents64, "read", in_read},
    {SYS_splice, "read", in_read},
    {SYS_copy_file_range, "read", in_read},
    {SYS_recvfrom, "socket", in_read},
    {SYS_recvmsg, "socket", in_read},
    {SYS_recvmmsg, "socket", in_read},
    {SYS_accept, "socket", in_read},
    {SYS_accept4, "socket", in_read},
    {SYS_connect, "socket", in_write},
    {SYS_sendto, "socket", in_write},
    {SYS_sendmsg, "socket", in_write},
    {SYS_sendmmsg, "socket", in_write},
    {SYS_write, "write", in_write},
    {SYS_writev, "write", in_write},
    {SYS_pwrite64, "write", in_write},
    {SYS_pwritev, "write", in_write},
    {SYS_pwritev2, "write", in_write},
    {SYS_sendfile, "write", in_write},
    {SYS_ftruncate, "write", in_write},
    {SYS_fallocate, "write", in_write},
    {SYS_ioctl, "device", in_write},
    {SYS_fsync, "sync", in_write},
    {SYS_fdatasync, "sync", in_write},
    {SYS_sync_file_range, "sync", in_write},
    {SYS_syncfs, "sync", in_write},
    {SYS_sync, "sync"},
    {SYS_msync, "sync"},
    {SYS_flock, "lock", in_file_lock},
    {SYS_fcntl, "lock", in_file_lock},
    {SYS_semop, "lock", NULL, WAIT_SEMAPHORE},
    {SYS_semtimedop, "lock", NULL, WAIT_SEMAPHORE},
    {SYS_openat, "open", in_path_at},
    {SYS_newfstatat, "open", in_path_at},
    {SYS_statx, "open", in_path_at},
    {SYS_execve, "open", in_path},
    {SYS_unlinkat, "remove", in_path_at},
    {SYS_renameat, "rename", in_path_at},
    {SYS_renameat2, "rename", in_path_at},
    {SYS_close, "close"},
    {SYS_mmap, "memory map"},
    {SYS_munmap, "memory map"},
    {SYS_mprotect, "memory map"},
    {SYS_madvise, "memory map"},
    {SYS_brk, "memory map"},
    {SYS_ppoll, "read", in_poll},
    {SYS_pselect6, "read", in_select},
    {SYS_epoll_pwait, "read", in_epoll},
    {SYS_epoll_pwait2, "read", in_epoll},
    {SYS_io_uring_enter, "io_uring", NULL, WAIT_SOCKET},
    {SYS_io_getevents, "asynchronous I/O", NULL, WAIT_SOCKET},
    {SYS_msgrcv, "message queue", NULL, WAIT_PIPE},
    {SYS_mq_timedreceive, "message queue", NULL, WAIT_PIPE},
    {SYS_wait4, "", in_wait4},
    {SYS_waitid, "", in_waitid},
    {SYS_clone, "", in_vfork},
    {SYS_clone3, "", in_vfork},
    {SYS_rt_sigsuspend, "", in_signal_wait},
    {SYS_rt_sigtimedwait, "", in_signal_wait},
#ifdef SYS_poll /* the calls that newer machines do without */
    {SYS_poll, "read", in_poll},
    {SYS_select, "read", in_select},
    {SYS_epoll_wait, "read", in_epoll},
    {SYS_pause, "", in_signal_wait},
    {SYS_vfork, "", in_vfork},
    {SYS_open, "open", in_path},
    {SYS_unlink, "remove", in_path},
    {SYS_rename, "rename", in_path},
#endif
};

/* Whether the first frame outside the C library is the interpreter's own. */
static bool is_called_by_interpreter(const struct blocked_thread *blocked)
{
    const struct unwound_frame *frames = blocked->native.frames;
    for (size_t i = 1; i < blocked->native.count; i++)
        if (frames[i].range != frames[0].range)
            return blocked->named->interpreter_code - frames[i].range->start <
                   frames[i].range->end - frames[i].range->start;
    return false;
}

static struct wait_reason refine(const struct question *q, struct wait_reason first)
{
    const struct blocked_thread *blocked = q->blocked;
    const struct wait_hint *native = wait_hint_of_frames(&q->reasons->hint_by_address, &blocked->native);
    bool is_futex = blocked->call->number == SYS_futex;
    if (native->names && native->class != first.class && (is_futex || native->class == WAIT_SCHEDULER))
        first = reason(native->class, native->word, "");
    if (!blocked->named || !blocked->named->count)
        return first;
    /* Python's own locks are semaphores, so its one condition variable is that of the GIL. */
    bool is_for_interpreter = is_futex && first.class == WAIT_EVENT && is_called_by_interpreter(blocked);
    const struct wait_hint *named =
        wait_hint_of_names(blocked->innermost[0], blocked->named->is_python ? blocked->innermost[1] : NULL);
    if (is_for_interpreter && (blocked->named->is_python || !named->names))
        return reason(WAIT_LOCK, "interpreter lock", "");
    if (!named->names || (blocked->named->is_python && !is_futex))
        return first;
    return named->class == WAIT_PROCESS ? for_child(q, 0) : reason(named->class, named->word, "");
}

struct wait_reason wait_reason_of(struct wait_reasons *reasons, const struct blocked_thread *blocked)
{
    const struct blocked_call *call = blocked->call;
    struct question q = {reasons, blocked, blocked->thread->tid, call->arguments};
    if (call->number < 0) {
        struct process_stat stat;
        bool is_stopped = process_stat_read(q.tid, &stat) && (stat.state == 'T' || stat.state == 't');
        return reason(WAIT_DEVICE, is_stopped ? "stopped" : "page fault", "");
    }
    const struct call_kind *kind = call_kinds;
    while (kind->number != call->number) {
        if (++kind < call_kinds + COUNT_OF(call_kinds))
            continue;
        char number[24];
        snprintf(number, sizeof number, "%ld", call->number);
        return reason(WAIT_DEVICE, "system call", number);
    }
    q.word = kind->word;
    struct wait_reason first = kind->ask ? kind->ask(&q) : reason(kind->class, kind->word, "");
    bool says_little = call->number == SYS_futex || first.class == WAIT_EVENT || first.class == WAIT_SLEEP;
    return says_little ? refine(&q, first) : first;
}

void wait_reasons_free(struct wait_reasons *reasons)
{
    int_map_free(&reasons->hint_by_address);
    int_map_free(&reasons->socket_by_key);
    VEC_FREE(&reasons->sockets);
}
