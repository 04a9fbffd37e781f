/* Starts and awaits children, and relays the signals that ask the driver to stop. */
#include "launcher/driver/child.h"

#include "common/base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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
    if (!child->directory || chdir(child->directory) == 0)
        execvp(child->words[0], child->words);
}

/* Not posix_spawn: glibc's leaves two signals ignored in the child. */
bool child_run(const struct child *child, int *status, struct error *err)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail(err, "cannot start %s: %s", child->words[0], strerror(errno));
    /* An inherited SIG_IGN would make the kernel discard the status. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    int cause = pid < 0 ? errno : 0;
    if (pid == 0) {
        become(child);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) < 0 ? 126 : 127);
    }
    close(report[1]);
    if (pid > 0) {
        if (read(report[0], &cause, sizeof cause) != sizeof cause)
            cause = 0;
        running_pid = pid;
        while (waitpid(pid, status, 0) < 0 && errno == EINTR)
            continue;
        running_pid = 0;
    }
    close(report[0]);
    if (cause && child->directory && access(child->directory, X_OK) != 0)
        return fail(err, "cannot enter the directory %s: %s", child->directory, strerror(cause));
    return !cause || fail(err, "cannot start %s: %s", child->words[0], strerror(cause));
}

char *child_describe_status(int status)
{
    if (WIFSIGNALED(status))
        return xformat("was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return xformat("exited with status %d", WEXITSTATUS(status));
}
