/* A recorder locks its file, and at the end checks that the path still leads to it. */
#include "launcher/background/output_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_locked(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return locked;
}

bool output_guard_open(struct run_output *output, const struct run_options *options, struct error *err)
{
    *output = (struct run_output){.fd = -1};
    struct stat info;
    if (stat(options->output, &info) == 0 && S_ISREG(info.st_mode) && is_locked(options->output))
        return fail(err, "another recording is still being written to %s", options->output);
    if (!run_output_open(output, options, options->name, err))
        return false;
    if (output->created)
        flock(output->fd, LOCK_EX | LOCK_NB);
    return true;
}

bool output_guard_check(const struct run_output *output, struct error *err)
{
    const char *path = output->path;
    struct stat written;
    struct stat named;
    if (fstat(output->fd, &written) != 0 || !S_ISREG(written.st_mode))
        return true;
    return (stat(path, &named) == 0 && named.st_dev == written.st_dev && named.st_ino == written.st_ino) ||
           fail(err, "%s: it was %s while it was being recorded", path,
                written.st_nlink ? "moved" : "deleted or replaced");
}
