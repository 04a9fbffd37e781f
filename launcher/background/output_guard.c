/* A recorder locks its file, and the one that it replaces keeps a name until recording has begun. */
#include "launcher/background/output_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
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

/* NULL where the file system has no hard links. */
static char *second_name(const char *path)
{
    char *name = xformat("%s.%d.old", path, getpid());
    if (link(path, name) == 0)
        return name;
    free(name);
    return NULL;
}

bool output_guard_open(struct guarded_output *output, const struct run_options *options, struct error *err)
{
    *output = (struct guarded_output){.file.fd = -1};
    struct stat info;
    if (stat(options->output, &info) == 0 && S_ISREG(info.st_mode)) {
        if (is_locked(options->output))
            return fail(err, "another recording is still being written to %s", options->output);
        output->earlier_path = options->force ? second_name(options->output) : NULL;
    }
    if (!run_output_open(&output->file, options, options->name, err))
        return false;
    if (output->file.created)
        flock(output->file.fd, LOCK_EX | LOCK_NB);
    return true;
}

void output_guard_settle(struct guarded_output *output, bool began)
{
    if (!began && output->earlier_path && output->file.path &&
        rename(output->earlier_path, output->file.path) == 0)
        output->file.created = false;
    if (!began)
        run_output_close(&output->file, false);
    /* Renaming a file to another of its own names leaves both. */
    if (output->earlier_path)
        unlink(output->earlier_path);
    free(output->earlier_path);
    output->earlier_path = NULL;
}

bool output_guard_check(const struct guarded_output *output, struct error *err)
{
    const char *path = output->file.path;
    struct stat written;
    struct stat named;
    if (fstat(output->file.fd, &written) != 0 || !S_ISREG(written.st_mode))
        return true;
    return (stat(path, &named) == 0 && named.st_dev == written.st_dev && named.st_ino == written.st_ino) ||
           fail(err, "%s: it was %s while it was being recorded", path,
                written.st_nlink ? "moved" : "deleted or replaced");
}
