/* Starts and awaits children, and relays the signals that ask their parent to stop. */
#include "launcher/supervise/child.h"

#include "common/base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught_signal, running_pid;

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    caught_signal = number;
    /* What the terminal sends has reached the child already. */
    if (running_pid > 0 && info->si_code != SI_KERNEL)
        kill(running_pid, number);
    errno = saved_errno;
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction inherited;
        if (sigaction(stop_signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &action, NULL);
    }
}

int interrupt_signal(void)
{
    return caught_signal;
}

void interrupt_pass_on(void)
{
    if (!caught_signal)
        return;
    fflush(NULL);
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
}

void fill_closed_streams(int flags)
{
    struct pollfd standard[] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
    poll(standard, COUNT_OF(standard), 0);
    for (size_t fd = 0; fd < COUNT_OF(standard); fd++)
        if (standard[fd].revents & POLLNVAL)
            (void)!open("/dev/null", O_RDWR | flags);
}

/* Returns only on failure, with the cause in errno. */
static void become(const struct child *child)
{
    for (int stream = 0; stream < 3; stream++) {
        int fd = child->streams[stream];
        if (fd == STREAM_NULL)
            fd = open("/dev/null", O_RDWR | O_CLOEXEC);
        if (fd == stream ? fcntl(fd, F_SETFD, 0) < 0 && errno != EBADF : dup2(fd, stream) < 0)
            return;
    }
    if (child->passed_fd && fcntl(child->passed_fd, F_SETFD, 0) < 0)
        return;
    if (child->prepare)
        child->prepare(child->context);
    if (!child->directory || chdir(child->directory) == 0)
        execvp(child->words[0], child->words);
}

static bool refuse(const struct child *child, int cause, struct error *err)
{
    if (child->directory && access(child->directory, X_OK) != 0)
        return fail(err, "cannot enter the directory %s: %s", child->directory, strerror(cause));
    return fail(err, "cannot run %s: %s", child->words[0], strerror(cause));
}

/* Not posix_spawn: glibc's leaves two signals ignored in the child. */
bool child_hold(struct child *child, struct error *err)
{
    int gate[2] = {-1, -1};
    child->pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) == 0 ? fork() : -1;
    int cause = errno;
    if (child->pid == 0) {
        close(gate[0]);
        if (TEMP_FAILURE_RETRY(read(gate[1], &cause, 1)) == 1) {
            become(child);
            send(gate[1], &errno, sizeof errno, MSG_NOSIGNAL);
        }
        _exit(STATUS_FAILED);
    }
    close(gate[1]);
    child->gate_fd = gate[0];
    if (child->pid > 0)
        return true;
    close(gate[0]);
    child->gate_fd = -1;
    return refuse(child, cause, err);
}

bool child_release(struct child *child, struct error *err)
{
    int cause;
    send(child->gate_fd, "", 1, MSG_NOSIGNAL);
    bool failed = TEMP_FAILURE_RETRY(recv(child->gate_fd, &cause, sizeof cause, 0)) == sizeof cause;
    close(child->gate_fd);
    child->gate_fd = -1;
    return !failed || refuse(child, cause, err);
}

bool child_start(struct child *child, struct error *err)
{
    if (!child_hold(child, err))
        return false;
    if (child_release(child, err))
        return true;
    waitpid(child->pid, NULL, 0);
    return false;
}

bool child_run(struct child *child, int *status, struct error *err)
{
    /* An inherited SIG_IGN would make the kernel discard the status. */
    signal(SIGCHLD, SIG_DFL);
    if (!child_start(child, err))
        return false;
    running_pid = child->pid;
    for (pid_t ended = 0; ended >= 0 && ended != child->pid;)
        ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(child->reaps_others ? -1 : child->pid, status, 0));
    running_pid = 0;
    return true;
}

char *child_describe_status(int status)
{
    if (WIFSIGNALED(status))
        return xformat("was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return xformat("exited with status %d", WEXITSTATUS(status));
}
