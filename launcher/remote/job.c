/* Prepares and runs a job. */
#include "launcher/remote/job.h"

#include "common/base/text.h"
#include "launcher/session/records.h"
#include "launcher/supervise/child.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool send_request(struct link *link, const struct remote *remote, const struct job_request *request,
                         struct error *err)
{
    struct packer *p = wire_begin(&link->output, "job");
    pack_string_list(p, "arguments", &request->arguments);
    pack_string_list(p, "events", &request->events);
    pack_string(p, "directory", remote->target.directory);
    pack_bool(p, "seal", request->seal);
    wire_end(&link->output);
    VEC_EACH (upload, &request->uploads) {
        pack_string(wire_begin(&link->output, "file"), "name", upload->name);
        wire_end(&link->output);
        if (!remote_send_path(link, upload->local_path, err))
            return false;
    }
    link_say(link, "done");
    return true;
}

bool job_prepare(const struct remote *remote, const struct job_request *request, struct error *err)
{
    struct link link;
    const wire_value *message = NULL;
    if (remote_open_step(remote, "prepare", &link, err) && send_request(&link, remote, request, err)) {
        while ((message = link_receive(&link, err)) && !message_is(message, "done")) {
            char *text = wire_string(message, "text");
            warn_user("%s: %s", remote->target.url, text ? text : "");
            free(text);
        }
    }
    link_close(&link);
    return message != NULL;
}

/* Not every server delivers signals, so each travels over a connection of its own. */
static bool relay_signal(const struct remote *remote, const siginfo_t *info, struct error *err)
{
    struct link link;
    bool ok = remote_open_step(remote, "signal", &link, err);
    if (ok) {
        struct packer *p = wire_begin(&link.output, "signal");
        pack_u64(p, "number", (uint64_t)info->si_signo);
        /* A terminal signals the whole foreground group. */
        pack_bool(p, "to_group", info->si_code == SI_KERNEL);
        wire_end(&link.output);
        ok = link_expect(&link, "done", err);
    }
    link_close(&link);
    return ok;
}

static bool await_transport(const struct remote *remote, pid_t pid, const sigset_t *awaited,
                            struct error *err)
{
    int status = -1;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(awaited, &info) > 0 && info.si_signo != SIGCHLD && !relay_signal(remote, &info, err))
            kill(pid, SIGKILL);
    }
    return status == 0 || fail(err, "the connection to %s was lost", remote->target.url);
}

bool job_run(const struct remote *remote, enum job_streams streams, struct error *err)
{
    sigset_t awaited;
    sigset_t previous;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (const int *number = relayed_signals; *number; number++) {
        struct sigaction inherited;
        if (sigaction(*number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&awaited, *number);
    }
    sigprocmask(SIG_BLOCK, &awaited, &previous);
    char *line = remote_agent_line(remote, "run");
    pid_t pid = target_start(&remote->target, line, streams == JOB_ALL_STREAMS ? STDIN_FILENO : STREAM_NULL,
                             streams == JOB_ERRORS_ONLY ? STREAM_NULL : STDOUT_FILENO, true, err);
    free(line);
    bool ok = pid > 0 && await_transport(remote, pid, &awaited, err);
    /* A signal that came too late for the job must not cost its recording. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return ok;
}

bool job_status(const struct remote *remote, bool stay, int *status, struct error *err)
{
    struct link link;
    const wire_value *result = NULL;
    if (remote_open_step(remote, "status", &link, err)) {
        pack_bool(wire_begin(&link.output, "status"), "stay", stay);
        wire_end(&link.output);
        result = link_expect(&link, "result", err);
        *status = (uint16_t)wire_u64(result, "status", 0);
    }
    bool ok = result && link_expect(&link, "done", err);
    link_close(&link);
    return ok;
}

void job_explain_fetch(const struct remote *remote, const char *output, bool force, struct error *err)
{
    struct buffer command = {0};
    buffer_puts(&command, "assay fetch --target ");
    text_append_shell_word(&command, remote->target.url);
    buffer_puts(&command, force ? " --force -o " : " -o ");
    text_append_shell_word(&command, output ? output : "fetched.assay");
    char *path = remote_job_path(remote, JOB_RECORDING);
    error_set(err, "%s. The recording stays on the target, in %s; to bring it here, run: %s %s", err->message,
              path, buffer_text(&command), remote->job);
    free(path);
    buffer_free(&command);
}
