/* Starts the analyzer with no signal blocked, so that Ctrl-C can end it. */
#include "launcher/background/analyzer_call.h"

#include "common/base/install.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void analyzer_call(string_list *arguments)
{
    char **words = xcalloc(arguments->count + 2, sizeof *words);
    words[0] = install_path(ANALYZER_PROGRAM);
    memcpy(words + 1, arguments->items, arguments->count * sizeof *words);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int status = 0, problem = posix_spawn(&pid, words[0], NULL, &attributes, words, environ);
    if (problem)
        warn_user("cannot start %s: %s", words[0], strerror(problem));
    else if (waitpid(pid, &status, 0) == pid && WIFSIGNALED(status))
        warn_user("%s was killed by signal %d", words[0], WTERMSIG(status));
    posix_spawnattr_destroy(&attributes);
    free(words[0]);
    free(words);
    string_list_free(arguments);
}
