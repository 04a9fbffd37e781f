/* A subreaper, forked from the suite. It learns of the suite's death from the end of their socket. */
#include "launcher/suite/keeper.h"

#include "common/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { GRACE_MS = 10000, GIVE_UP_MS = 15000, LOOK_MS = 50, KEPT_LOG_BYTES = 1 << 16 };

struct reply {
    bool started;
    int status;
    struct error err;
};

/* As an exec would: the lock on the output, and other keepers' sockets, must not live on here. */
static void close_private_fds(int socket_fd, int log_fd)
{
    pid_list fds = {0};
    list_numbers_in("/proc/self/fd", &fds);
    VEC_EACH (fd, &fds)
        if (*fd != socket_fd && *fd != log_fd && fcntl(*fd, F_GETFD) == FD_CLOEXEC)
            close(*fd);
    VEC_FREE(&fds);
}

/* Returns whether any child is left. */
static bool reap(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

static void wake(int number)
{
    (void)number;
}

/* Returns false if the suite died without letting go. */
static bool wait_for_release(int socket_fd, int log_fd)
{
    signal(SIGCHLD, wake);
    for (struct pollfd suite = {socket_fd, POLLIN}; poll(&suite, 1, 1000) <= 0;) {
        reap();
        off_t old_bytes = lseek(log_fd, 0, SEEK_END) - KEPT_LOG_BYTES;
        if (old_bytes > 0)
            (void)!fallocate(log_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, old_bytes);
    }
    char byte;
    return recv(socket_fd, &byte, 1, 0) == 1;
}

static void signal_descendants(int number)
{
    pid_list pids = {0};
    process_tree_list(&(struct process_tree){0}, &pids);
    VEC_EACH (pid, &pids)
        kill(*pid, number);
    VEC_FREE(&pids);
}

/* What runs under sudo may be out of reach. */
static void end_descendants(void)
{
    signal(SIGCHLD, wake);
    signal_descendants(SIGTERM);
    uint64_t start_t = monotonic_ns();
    for (uint64_t ms = 0; reap() && ms < GIVE_UP_MS; ms = (monotonic_ns() - start_t) / NS_PER_MS) {
        if (ms >= GRACE_MS)
            signal_descendants(SIGKILL);
        poll(NULL, 0, LOOK_MS);
    }
}

static void keep(const struct keeper_plan *plan, int socket_fd)
{
    close_private_fds(socket_fd, plan->log_fd);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct child child = plan->first;
    child.reaps_others = true;
    struct reply reply = {0};
    /* A setup may ask for a password, which needs the terminal's process group. */
    if (plan->waits)
        reply.started = child_run(&child, &reply.status, &reply.err);
    setpgid(0, 0);
    if (!plan->waits)
        reply.started = child_start(&child, &reply.err);
    send(socket_fd, &reply, sizeof reply, MSG_NOSIGNAL);
    if (!wait_for_release(socket_fd, plan->log_fd) && plan->teardown) {
        child = *plan->teardown;
        child.reaps_others = true;
        (void)!child_run(&child, &reply.status, &reply.err);
    }
    end_descendants();
}

bool keeper_start(struct keeper *keeper, const struct keeper_plan *plan, int *status, struct error *err)
{
    int ends[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid == 0) {
        keep(plan, ends[1]);
        _exit(0);
    }
    int cause = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail(err, "cannot run %s: %s", plan->first.words[0], strerror(cause));
    }
    *keeper = (struct keeper){pid, ends[0]};
    for (bool told = false; poll(&(struct pollfd){keeper->fd, POLLIN}, 1, LOOK_MS) <= 0;)
        told = told || (interrupt_signal() && kill(pid, interrupt_signal()) == 0);
    struct reply reply;
    if (recv(keeper->fd, &reply, sizeof reply, 0) != sizeof reply)
        return fail(err, "the process that was to run %s was killed", plan->first.words[0]);
    *status = reply.status;
    return reply.started || fail(err, "%s", reply.err.message);
}

void keeper_list(const struct keeper *keeper, pid_list *pids)
{
    if (keeper->pid)
        process_tree_list(&(struct process_tree){.root = keeper->pid}, pids);
}

bool keeper_is_idle(const struct keeper *keeper)
{
    pid_list pids = {0};
    keeper_list(keeper, &pids);
    bool idle = true;
    struct process_stat stat;
    VEC_EACH (pid, &pids)
        idle = idle && (!process_stat_read(*pid, &stat) || stat.ended);
    VEC_FREE(&pids);
    return idle;
}

void keeper_stop(struct keeper *keeper)
{
    if (!keeper->pid)
        return;
    send(keeper->fd, "", 1, MSG_NOSIGNAL);
    TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
    close(keeper->fd);
    *keeper = (struct keeper){0};
}
