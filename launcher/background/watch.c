/* One poll over a signalfd, a pidfd and the caller's descriptors. A blocked signal is queued even if it is
 * ignored, so SIGINT also reaches a measurement that a script started with '&'. */
#include "launcher/background/watch.h"

#include "common/base/clock.h"
#include "launcher/host/process_tree.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often a process is looked for, on a kernel that has no pidfd. */
#define LOOK_NS (100 * NS_PER_MS)

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool watch_open(struct watch *watch, struct error *err)
{
    *watch = (struct watch){.request_fd = -1, .child.gate_fd = -1, .process_fd = -1};
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    sigaddset(&taken, SIGCHLD);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGHUP);
    watch->signal_fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    /* A write that fails is reported, and must not be fatal. */
    sigaddset(&taken, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &taken, &watch->inherited.mask);
    watch->inherited.on_child = signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &watch->inherited.files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){watch->inherited.files.rlim_max, watch->inherited.files.rlim_max});
    return watch->signal_fd >= 0 || fail(err, "cannot wait for signals: %s", strerror(errno));
}

void watch_close(struct watch *watch)
{
    close_fd(&watch->signal_fd);
    close_fd(&watch->process_fd);
}

static void restore_inherited(const void *context)
{
    const struct watch *watch = context;
    setrlimit(RLIMIT_NOFILE, &watch->inherited.files);
    signal(SIGCHLD, watch->inherited.on_child);
    sigprocmask(SIG_SETMASK, &watch->inherited.mask, NULL);
}

bool watch_hold_command(struct watch *watch, char *const *words, struct error *err)
{
    watch->child = (struct child){words, NULL, OWN_STREAMS, .prepare = restore_inherited, .context = watch};
    watch->command = child_hold(&watch->child, err) ? watch->child.pid : 0;
    watch->command_ended = false;
    return watch->command;
}

bool watch_release_command(struct watch *watch, struct error *err)
{
    return !watch->command || child_release(&watch->child, err);
}

static void reap(struct watch *watch)
{
    if (watch->command && !watch->command_ended)
        watch->command_ended = wait4(watch->command, &watch->status, WNOHANG, &watch->usage) != 0;
}

/* Returns true if a signal asks for the end now. The terminal sends its own to the command as well, and the
 * command is left to end in its own way. */
static bool take_signals(struct watch *watch)
{
    bool now = false;
    for (struct signalfd_siginfo info; read(watch->signal_fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        watch->signal = (int)info.ssi_signo;
        now |= !watch->command || info.ssi_code != SI_KERNEL || info.ssi_signo != SIGINT;
    }
    reap(watch);
    return now;
}

void watch_end_command(struct watch *watch)
{
    close_fd(&watch->child.gate_fd);
    reap(watch);
    if (!watch->command || watch->command_ended)
        return;
    kill(watch->command, SIGTERM);
    /* A second signal gives up waiting for a command that ignores this one. */
    do
        poll(&(struct pollfd){watch->signal_fd, POLLIN}, 1, -1);
    while (!take_signals(watch) && !watch->command_ended);
}

static bool has_ended(pid_t pid)
{
    struct process_stat stat;
    return process_stat_read(pid, &stat) ? stat.ended : kill(pid, 0) != 0 && errno == ESRCH;
}

/* The processes are waited for one after another, since the end comes with the last. */
static bool processes_ended(struct watch *watch, const struct scope *scope)
{
    for (; watch->processes_ended < scope->pids.count; watch->processes_ended++) {
        pid_t pid = scope->pids.items[watch->processes_ended];
        if (watch->process_fd < 0)
            watch->process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
        bool ended = watch->process_fd >= 0 ? poll(&(struct pollfd){watch->process_fd, POLLIN}, 1, 0) > 0
                                            : has_ended(pid);
        if (!ended)
            return false;
        close_fd(&watch->process_fd);
    }
    return scope->pids.count > 0;
}

bool watch_wait(struct watch *watch, const struct scope *scope, const struct session *session,
                uint64_t limit_ns)
{
    if (!watch->command && processes_ended(watch, scope))
        return false;
    if (!watch->command && scope->pids.count && watch->process_fd < 0 && limit_ns > LOOK_NS)
        limit_ns = LOOK_NS;
    enum { OWN = 3 };
    size_t count = OWN + (session ? session->watched.count : 0);
    struct pollfd ready[count];
    const int own[OWN] = {watch->request_fd, watch->signal_fd, watch->process_fd};
    for (size_t i = 0; i < count; i++)
        ready[i] = (struct pollfd){i < OWN ? own[i] : session->watched.items[i - OWN].fd, POLLIN};
    struct timespec limit = {(time_t)(limit_ns / NS_PER_SECOND), (long)(limit_ns % NS_PER_SECOND)};
    ppoll(ready, count, &limit, NULL);
    return !take_signals(watch) && !watch->command_ended && !ready[0].revents;
}
