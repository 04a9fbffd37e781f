/* The agent's steps that run a job and signal it. Only the job's parent ever signals it, so a process id
 * that has been reused is never hit. */
#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/remote/agent.h"
#include "launcher/supervise/child.h"
#include "launcher/supervise/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the signals pipe carries. */
struct signal_note {
    unsigned char number;
    bool to_group;
};

enum { SIGNAL_WAIT_MS = 10, SIGNAL_ATTEMPTS = 1000 };

static void wake(int number)
{
    (void)number;
}

static void prepare_job(const void *mask)
{
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

/* Returns -1, having said why, if it cannot. */
static pid_t start_job(const wire_value *request, const sigset_t *mask)
{
    string_list words = {0};
    VEC_PUSH(&words, install_path(LAUNCHER_PROGRAM));
    wire_as_strings(wire_get(request, "arguments"), &words);
    char *directory = wire_string(request, "directory");
    struct child job = {words.items, directory, OWN_STREAMS, .prepare = prepare_job, .context = mask};
    struct error err;
    if (!child_start(&job, &err))
        job.pid = error_report(&err, -1);
    free(directory);
    string_list_free(&words);
    return job.pid;
}

static int await_job(pid_t pid, int signals_fd, const sigset_t *mask)
{
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        struct signal_note note;
        if (ppoll(&(struct pollfd){signals_fd, POLLIN}, 1, NULL, mask) > 0 &&
            read(signals_fd, &note, sizeof note) == sizeof note)
            kill(note.to_group ? -pid : pid, note.number);
    }
    return status;
}

/* The job may fill the disk, so the status gets its room first, as a draft that nobody reads. */
static bool write_status(const struct agent *agent, int status, bool final, struct error *err)
{
    char *path = agent_path(agent, JOB_STATUS);
    char *draft = xformat("%s.draft", path);
    char text[16];
    int fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = fd >= 0 && file_write_all(fd, text, (size_t)snprintf(text, sizeof text, "%-8d\n", status));
    ok = (fd < 0 || close(fd) == 0) && ok && (!final || rename(draft, path) == 0);
    if (!ok)
        error_set(err, "cannot write %s: %s", path, strerror(errno));
    free(draft);
    free(path);
    return ok;
}

bool agent_run(struct agent *agent, struct error *err)
{
    const wire_value *request = agent_hold_job(agent, err);
    if (!request || !write_status(agent, 0, false, err))
        return false;
    char *path = agent_path(agent, JOB_SIGNALS);
    int signals_fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    free(path);
    sigset_t child_ended;
    sigset_t mask;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, &mask);
    signal(SIGCHLD, wake);
    pid_t pid = start_job(request, &mask);
    if (pid < 0)
        return write_status(agent, W_EXITCODE(STATUS_NOT_RECORDED, 0), true, err);
    /* The job outlives a lost connection, and its status must still be noted. */
    signal(SIGHUP, SIG_IGN);
    close(STDIN_FILENO);
    sigdelset(&mask, SIGCHLD);
    return write_status(agent, await_job(pid, signals_fd, &mask), true, err);
}

bool agent_signal(struct agent *agent, struct error *err)
{
    const wire_value *message = link_expect(&agent->link, "signal", err);
    if (!message)
        return false;
    struct signal_note note = {(unsigned char)wire_u64(message, "number", 0), wire_bool(message, "to_group")};
    char *signals = agent_path(agent, JOB_SIGNALS);
    char *status = agent_path(agent, JOB_STATUS);
    bool settled = false;
    /* The signal may have overtaken the job, or come after its end. */
    for (int attempt = 0; !settled && attempt < SIGNAL_ATTEMPTS; attempt++) {
        int fd = open(signals, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
        settled = fd >= 0 ? write(fd, &note, sizeof note) == sizeof note : access(status, F_OK) == 0;
        close(fd);
        poll(NULL, 0, settled ? 0 : SIGNAL_WAIT_MS);
    }
    free(status);
    free(signals);
    return settled || fail(err, "the job is not running");
}
