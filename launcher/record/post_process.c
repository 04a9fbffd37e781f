/* Starts the analyzer on the finished recording. */
#include "launcher/record/post_process.h"

#include "common/base/install.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The analyzer inherits the recording and the held files, and prints on standard error alone. */
static void analyze(const struct session *session, const struct run_output *output,
                    const struct signals *signals, string_list *words)
{
    VEC_PUSH(words, xstrdup("--"));
    /* To the analyzer, a path such as /dev/stdout would mean another file. */
    char *resolved = text_starts_with(output->path, "/dev/") ? realpath(output->path, NULL) : NULL;
    VEC_PUSH(words, resolved ? resolved : xstrdup(output->path));
    string_list_terminate(words);
    pid_t child = fork();
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        fcntl(output->fd, F_SETFD, 0);
        VEC_EACH (fd, &session->held_fds)
            fcntl(*fd, F_SETFD, 0);
        signals_restore(signals);
        execv(words->items[0], words->items);
        warn_user("cannot start %s: %s", words->items[0], strerror(errno));
        _exit(STATUS_FAILED);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE))
        warn_user("'assay %s' did not finish", words->items[1]);
}

void post_process(const struct session *session, const struct run_output *output,
                  const struct signals *signals)
{
    const struct run_options *options = session->options;
    struct stat info;
    bool sealing = options->output && (options->seal || options->profile) && fstat(output->fd, &info) == 0 &&
                   S_ISREG(info.st_mode);
    if (options->output_fd || (options->output && !sealing))
        return;
    string_list words = {0};
    VEC_PUSH(&words, install_path(ANALYZER_PROGRAM));
    VEC_PUSH(&words, xstrdup(sealing ? "seal" : "show"));
    if (sealing)
        VEC_EACH (fd, &session->held_fds)
            VEC_PUSH(&words, xformat("--held-fd=%d", *fd));
    /* A remote target has no analyzer: its recordings are sealed when they arrive. */
    if (!sealing || access(words.items[0], X_OK) == 0)
        analyze(session, output, signals, &words);
    string_list_free(&words);
}
