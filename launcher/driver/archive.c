/* Appends runs to the output, and hands it to the analyzer. */
#include "launcher/driver/archive.h"

#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/driver/child.h"
#include "launcher/run/output.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool create(struct archive *archive, struct error *err)
{
    const struct run_options *options = archive->options;
    if (options->output) {
        archive->fd = output_open(options->output, "bench", options->force, &archive->path, err);
        return archive->fd >= 0;
    }
    archive->fd = memfd_create("assay-runs", MFD_CLOEXEC);
    if (archive->fd < 0)
        return fail(err, "cannot make room for the runs: %s", strerror(errno));
    archive->path = xformat("/proc/self/fd/%d", archive->fd);
    return true;
}

bool archive_open(struct archive *archive, const struct run_options *options, struct error *err)
{
    *archive = (struct archive){.options = options, .fd = -1};
    bool replaces = options->force && options->output && access(options->output, W_OK) == 0;
    return replaces || create(archive, err);
}

bool archive_add(struct archive *archive, const struct trial *trial, struct error *err)
{
    if (archive->fd < 0 && !create(archive, err))
        return false;
    /* A limit on file size is then an error like a full disk. The commands must not inherit that. */
    sighandler_t on_size_limit = signal(SIGXFSZ, SIG_IGN);
    bool written = file_write_all(archive->fd, trial->recording.data, trial->recording.size);
    int cause = errno;
    signal(SIGXFSZ, on_size_limit);
    if (!written) {
        bool whole = ftruncate(archive->fd, (off_t)archive->size_bytes) == 0;
        return fail(err, "cannot write %s: %s%s", archive->path, strerror(cause),
                    whole && archive->runs ? "; the earlier runs are kept" : "");
    }
    archive->size_bytes += trial->recording.size;
    archive->runs++;
    return true;
}

bool archive_analyze(const struct archive *archive, const char *command)
{
    char *words[] = {install_path(ANALYZER_PROGRAM), (char *)command, "--", archive->path, NULL};
    struct child child = {words, NULL, {STREAM_NULL, STDERR_FILENO, STDERR_FILENO}, archive->fd};
    struct error err;
    int status = STATUS_FAILED;
    if (!child_run(&child, &status, &err))
        error_report(&err, STATUS_FAILED);
    free(words[0]);
    return status == 0;
}

static bool is_named_file(const struct archive *archive)
{
    struct stat file;
    return archive->options->output && archive->fd >= 0 && lstat(archive->path, &file) == 0 &&
           S_ISREG(file.st_mode);
}

void archive_seal(const struct archive *archive)
{
    /* A remote target has no analyzer: its recordings are sealed when they arrive. */
    char *analyzer = install_path(ANALYZER_PROGRAM);
    if (archive->runs && is_named_file(archive) && access(analyzer, X_OK) == 0 &&
        !archive_analyze(archive, "seal"))
        warn_user("%s has every run, but is not sealed: keep the programs until it is", archive->path);
    free(analyzer);
}

void archive_close(struct archive *archive)
{
    if (!archive->runs && is_named_file(archive))
        unlink(archive->path);
    if (archive->fd >= 0)
        close(archive->fd);
    free(archive->path);
    *archive = (struct archive){.fd = -1};
}
