/* Git's three streams are files in memory, so that neither side can block on a full pipe. */
#include "common/git/git.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/base/vec.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3 };

const char *const git_repository_variables[] = {"GIT_DIR",
                                                "GIT_WORK_TREE",
                                                "GIT_INDEX_FILE",
                                                "GIT_PREFIX",
                                                "GIT_OBJECT_DIRECTORY",
                                                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                                                "GIT_COMMON_DIR",
                                                NULL};

static bool is_named_in(const char *assignment, const char *const *names)
{
    size_t length = strcspn(assignment, "=");
    for (; *names; names++)
        if (strcspn(*names, "=") == length && memcmp(*names, assignment, length) == 0)
            return true;
    return false;
}

static string_list environment_for(const struct git_call *call)
{
    string_list own = {0}, all = {0};
    string_list_add_all(&own, GIT_WORDS("GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"));
    string_list_add_all(&own, call->variables);
    for (char **inherited = environ; *inherited; inherited++)
        if (!is_named_in(*inherited, (const char *const *)own.items) &&
            !(call->directory && is_named_in(*inherited, git_repository_variables)))
            string_list_add(&all, "%s", *inherited);
    string_list_add_all(&all, own.items);
    string_list_free(&own);
    return all;
}

/* Returns 0 or the cause. */
static int spawn_and_wait(const struct git_call *call, char *const *arguments, const int *streams,
                          int *status)
{
    string_list words = {0}, environment = environment_for(call);
    string_list_add_all(&words, GIT_WORDS("git", "-C", call->directory ? call->directory : "."));
    string_list_add_all(&words, arguments);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < STREAMS; stream++)
        posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    /* An inherited SIG_IGN would make the kernel discard the status. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid;
    int cause = posix_spawnp(&pid, "git", &actions, NULL, words.items, environment.items);
    if (!cause)
        TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
    posix_spawn_file_actions_destroy(&actions);
    string_list_free(&words);
    string_list_free(&environment);
    return cause;
}

static void read_back(int fd, struct buffer *out)
{
    char block[16 << 10];
    ssize_t size;
    for (off_t at = 0; (size = pread(fd, block, sizeof block, at)) > 0; at += size)
        buffer_append(out, block, (size_t)size);
}

/* Hints and warnings may come before or after the line that matters. */
static bool complain(int errors_fd, char *const *command, struct error *err)
{
    while (text_equal(*command, "-c"))
        command += 2;
    struct buffer errors = {0};
    read_back(errors_fd, &errors);
    const char *text = buffer_text(&errors), *marked = strstr(text, "error: ") ?: strstr(text, "fatal: ");
    text = marked ? marked + strlen("error: ") : text;
    error_set(err, "git %s: %.*s", *command, (int)strcspn(text, "\n") ?: -1, *text ? text : "failed");
    buffer_free(&errors);
    return false;
}

bool git_run(const struct git_call *call, char *const *arguments, struct buffer *out, struct error *err)
{
    int streams[STREAMS], cause = 0, status = 0;
    for (int stream = 0; stream < STREAMS; stream++)
        if ((streams[stream] = memfd_create("assay-git", MFD_CLOEXEC)) < 0)
            cause = errno;
    if (!cause && call->input &&
        (!file_write_all(streams[0], call->input->data, call->input->size) || lseek(streams[0], 0, SEEK_SET)))
        cause = errno;
    cause = cause ?: spawn_and_wait(call, arguments, streams, &status);
    bool done = cause ? fail(err, "cannot run git: %s", strerror(cause))
                      : status == 0 || complain(streams[STDERR_FILENO], arguments, err);
    if (done && out)
        read_back(streams[STDOUT_FILENO], out);
    for (int stream = 0; stream < STREAMS; stream++)
        if (streams[stream] >= 0)
            close(streams[stream]);
    return done;
}

char *git_text(const struct git_call *call, char *const *arguments, struct error *err)
{
    struct buffer out = {0};
    if (!git_run(call, arguments, &out, err))
        return NULL;
    if (out.size && out.data[out.size - 1] == '\n')
        buffer_truncate(&out, out.size - 1);
    return buffer_take(&out);
}

bool git_is_shallow(const char *directory)
{
    struct error ignored;
    char *answer =
        git_text(&(struct git_call){directory}, GIT_WORDS("rev-parse", "--is-shallow-repository"), &ignored);
    bool shallow = answer && text_equal(answer, "true");
    free(answer);
    return shallow;
}

static char *resolve(const struct git_call *call, const char *name, struct error *err)
{
    return git_text(call, GIT_WORDS("rev-parse", "--verify", "--quiet", "--end-of-options", name), err);
}

char *git_commit_id(const char *directory, const char *revision, struct error *err)
{
    struct git_call call = {directory};
    /* In two steps, since a suffix would become part of a search such as ":/fix". */
    char *object = *revision == '^' ? NULL : resolve(&call, revision, err);
    char *peeled = object ? xformat("%s^{commit}", object) : NULL;
    char *id = peeled ? resolve(&call, peeled, err) : NULL;
    free(peeled);
    free(object);
    if (id || !git_run(&call, GIT_WORDS("rev-parse", "--git-dir"), NULL, err))
        return id;
    if (git_is_shallow(directory))
        error_set(err,
                  "unknown revision '%s': this is a shallow clone, which may lack it; run 'git fetch "
                  "--unshallow', or check out with 'fetch-depth: 0'",
                  revision);
    else
        error_set(err, "unknown revision '%s': no commit, branch or tag has that name", revision);
    return NULL;
}
