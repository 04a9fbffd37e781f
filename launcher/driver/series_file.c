/* Appends runs to the output, and hands it to the analyzer. */
#include "launcher/driver/series_file.h"

#include "common/base/text.h"
#include "launcher/record/analyzer.h"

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

static void release_replaced(struct series_file *output)
{
    if (output->replaced_fd >= 0)
        close(output->replaced_fd);
    output->replaced_fd = -1;
}

static bool create(struct series_file *output, struct error *err)
{
    const char *name = output->options->name;
    bool opened = run_output_open(&output->file, output->options, name ? name : "bench", err);
    /* A file that could only be emptied is the new one too, so its lock must go first. */
    release_replaced(output);
    return opened && claim(output->file.fd, output->file.path, err);
}

static bool open_existing(struct series_file *output, struct error *err)
{
    const char *path = output->file.path;
    output->file.fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (output->file.fd >= 0 || fail(err, "cannot write %s: %s", path, strerror(errno))) &&
           claim(output->file.fd, path, err);
}

bool series_file_open(struct series_file *output, const struct run_options *options, struct error *err)
{
    *output = (struct series_file){.options = options, .file.fd = -1, .replaced_fd = -1};
    const char *path = options->output;
    if (options->force && path && is_regular(path) &&
        (output->replaced_fd = open(path, O_WRONLY | O_CLOEXEC)) >= 0)
        return claim(output->replaced_fd, path, err);
    return create(output, err);
}

bool series_file_reopen(struct series_file *output, const struct run_options *options, struct error *err)
{
    *output = (struct series_file){options, {.path = xstrdup(options->output)}, .replaced_fd = -1};
    return open_existing(output, err);
}

bool series_file_add(struct series_file *output, const struct single_run *run, struct error *err)
{
    if (!output->file.path && !create(output, err))
        return false;
    off_t size_bytes = lseek(output->file.fd, 0, SEEK_END);
    /* A limit on file size is then an error like a full disk. The commands must not inherit that. */
    sighandler_t on_size_limit = signal(SIGXFSZ, SIG_IGN);
    bool written = file_write_all(output->file.fd, run->recording.data, run->recording.size) ||
                   fail(err, "cannot write %s: %s", output->file.path, strerror(errno));
    signal(SIGXFSZ, on_size_limit);
    if (written && run_output_confirm(&output->file, err)) {
        run_output_drop_earlier(&output->file);
        output->runs++;
        return true;
    }
    output->write_failed = true;
    /* One byte of the lost run is a record that is not whole. With no room for that, the last run gives one
     * up. */
    off_t cut_bytes = lseek(output->file.fd, 0, SEEK_END) > size_bytes ? size_bytes + 1 : size_bytes - 1;
    if (output->runs && ftruncate(output->file.fd, cut_bytes) == 0)
        return fail(err, "%s; it is cut short, and the earlier runs are kept", err->message);
    return false;
}

bool series_file_seal(struct series_file *output, bool quiet, struct error *err)
{
    struct stat file;
    if (!output->runs || output->write_failed || !output->options->output ||
        lstat(output->file.path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    struct seal_sources sources = {NULL, output->options->sysroot, output->binaries, quiet};
    if (!analyzer_seal(&output->file, &sources, err))
        return false;
    /* Sealing puts a new file in the old one's place. */
    close(output->file.fd);
    return open_existing(output, err);
}

void series_file_close(struct series_file *output)
{
    release_replaced(output);
    run_output_close(&output->file, output->runs > 0);
}
