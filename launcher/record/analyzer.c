/* Starts the analyzer, with no signal blocked so that Ctrl-C can end it. */
#include "launcher/record/analyzer.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/supervise/child.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void prepare(const void *context)
{
    const fd_list *held_fds = context;
    for (size_t i = 0; held_fds && i < held_fds->count; i++)
        fcntl(held_fds->items[i], F_SETFD, 0);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
}

int analyzer_status(char *const *arguments, int fd, const fd_list *held_fds)
{
    string_list words = {0};
    VEC_PUSH(&words, install_path(ANALYZER_PROGRAM));
    string_list_add_all(&words, arguments);
    struct child child = {words.items, NULL,    {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO},
                          fd,          prepare, held_fds};
    struct error err;
    int status = STATUS_FAILED;
    if (!child_run(&child, &status, &err))
        error_report(&err, STATUS_FAILED);
    else if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        warn_user("'assay %s' was killed by signal %d", arguments[0], WTERMSIG(status));
    string_list_free(&words);
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_FAILED;
}

bool analyzer_run(char *const *arguments, int fd, const fd_list *held_fds)
{
    return analyzer_status(arguments, fd, held_fds) == STATUS_DONE;
}

void analyzer_present(const struct run_output *recording, const char *command)
{
    analyzer_run((char *[]){(char *)command, "--", recording->path, NULL}, recording->fd, NULL);
}

bool analyzer_seal(const struct run_output *recording, const struct seal_sources *sources, struct error *err)
{
    char *analyzer = install_path(ANALYZER_PROGRAM);
    struct stat info;
    bool sealable = access(analyzer, X_OK) == 0 && fstat(recording->fd, &info) == 0 && S_ISREG(info.st_mode);
    free(analyzer);
    if (!sealable)
        return true;
    string_list words = {0};
    string_list_add(&words, "seal");
    if (sources->quiet)
        string_list_add(&words, "--quiet");
    if (sources->sysroot)
        string_list_add(&words, "--sysroot=%s", sources->sysroot);
    if (sources->binaries)
        string_list_add(&words, "--binaries=%s", sources->binaries);
    for (size_t i = 0; sources->held_fds && i < sources->held_fds->count; i++)
        string_list_add(&words, "--held-fd=%d", sources->held_fds->items[i]);
    /* To the analyzer, a path such as /dev/stdout would mean another file. */
    char *resolved = text_starts_with(recording->path, "/dev/") ? realpath(recording->path, NULL) : NULL;
    string_list_add_all(&words, (char *[]){"--", resolved ? resolved : recording->path, NULL});
    bool sealed = analyzer_run(words.items, recording->fd, sources->held_fds);
    string_list_free(&words);
    /* A file that may be written, in a folder that may not, is as sealed as it can be. */
    char *path = resolved ? resolved : xstrdup(recording->path);
    bool excused = !sealed && access(dirname(path), W_OK) != 0;
    free(path);
    return sealed || excused ||
           fail(err, "%s is not sealed: keep its programs until 'assay seal' has succeeded", recording->path);
}
