/* Appends runs to the output, and hands it to the analyzer. */
#include "launcher/driver/series_file.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/driver/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_regular(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* Slurm may start a requeued task before the old one has gone. Where the file system has no locks, the file
 * is taken as it is. */
static bool claim(int fd, const char *path, struct error *err)
{
    bool taken = is_regular(path) && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return !taken || fail(err, "another assay is writing %s", path);
}

static void release_replaced(struct archive *archive)
{
    if (archive->replaced_fd >= 0)
        close(archive->replaced_fd);
    archive->replaced_fd = -1;
}

static bool create(struct archive *archive, struct error *err)
{
    const char *name = archive->options->name;
    bool opened = run_output_open(&archive->file, archive->options, name ? name : "bench", err);
    /* A file that could only be emptied is the new one too, so its lock must go first. */
    release_replaced(archive);
    return opened && claim(archive->file.fd, archive->file.path, err);
}

static bool open_existing(struct archive *archive, struct error *err)
{
    const char *path = archive->file.path;
    archive->file.fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (archive->file.fd >= 0 || fail(err, "cannot write %s: %s", path, strerror(errno))) &&
           claim(archive->file.fd, path, err);
}

bool archive_open(struct archive *archive, const struct run_options *options, struct error *err)
{
    *archive = (struct archive){.options = options, .file.fd = -1, .replaced_fd = -1};
    const char *path = options->output;
    if (options->force && path && is_regular(path) &&
        (archive->replaced_fd = open(path, O_WRONLY | O_CLOEXEC)) >= 0)
        return claim(archive->replaced_fd, path, err);
    return create(archive, err);
}

bool archive_reopen(struct archive *archive, const struct run_options *options, struct error *err)
{
    *archive = (struct archive){options, {.path = xstrdup(options->output)}, .replaced_fd = -1};
    return open_existing(archive, err);
}

bool archive_add(struct archive *archive, const struct trial *trial, struct error *err)
{
    if (!archive->file.path && !create(archive, err))
        return false;
    off_t size_bytes = lseek(archive->file.fd, 0, SEEK_END);
    /* A limit on file size is then an error like a full disk. The commands must not inherit that. */
    sighandler_t on_size_limit = signal(SIGXFSZ, SIG_IGN);
    bool written = file_write_all(archive->file.fd, trial->recording.data, trial->recording.size);
    int cause = errno;
    signal(SIGXFSZ, on_size_limit);
    if (!written) {
        bool whole = ftruncate(archive->file.fd, size_bytes) == 0;
        return fail(err, "cannot write %s: %s%s", archive->file.path, strerror(cause),
                    whole && archive->runs ? "; the earlier runs are kept" : "");
    }
    archive->runs++;
    return true;
}

/* Frees `words`, which are a command of the analyzer and its options. */
static bool analyze(const struct archive *archive, string_list *words)
{
    VEC_PUSH(words, xstrdup("--"));
    VEC_PUSH(words, xstrdup(archive->file.path));
    string_list_terminate(words);
    struct child child = {words->items, NULL, {STREAM_NULL, STDERR_FILENO, STDERR_FILENO}, archive->file.fd};
    struct error err;
    int status = STATUS_FAILED;
    if (!child_run(&child, &status, &err))
        error_report(&err, STATUS_FAILED);
    string_list_free(words);
    return status == 0;
}

static string_list analyzer_words(const char *command)
{
    string_list words = {0};
    VEC_PUSH(&words, install_path(ANALYZER_PROGRAM));
    VEC_PUSH(&words, xstrdup(command));
    return words;
}

void archive_present(const struct archive *archive, const char *command)
{
    string_list words = analyzer_words(command);
    analyze(archive, &words);
}

void archive_seal(struct archive *archive, bool quiet)
{
    struct stat file;
    if (!archive->runs || !archive->options->output || lstat(archive->file.path, &file) != 0 ||
        !S_ISREG(file.st_mode))
        return;
    string_list words = analyzer_words("seal");
    /* A remote target has no analyzer: its recordings are sealed when they arrive. */
    if (access(words.items[0], X_OK) != 0) {
        string_list_free(&words);
        return;
    }
    if (quiet)
        VEC_PUSH(&words, xstrdup("--quiet"));
    if (archive->options->sysroot)
        VEC_PUSH(&words, xformat("--sysroot=%s", archive->options->sysroot));
    if (archive->binaries)
        VEC_PUSH(&words, xformat("--binaries=%s", archive->binaries));
    if (!analyze(archive, &words))
        warn_user("%s has every run, but is not sealed: keep the programs until it is", archive->file.path);
    /* Sealing puts a new file in the old one's place. */
    close(archive->file.fd);
    struct error err;
    if (!open_existing(archive, &err))
        warn_user("%s", err.message);
}

void archive_close(struct archive *archive)
{
    release_replaced(archive);
    run_output_close(&archive->file, archive->runs > 0);
}
