/* Chooses and creates the recording's file. */
#include "launcher/record/output.h"

#include "common/base/file.h"
#include "common/base/text.h"
#include "launcher/supervise/spawn.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { WRITING = O_WRONLY | O_CLOEXEC | O_NOCTTY, STEM_BYTES = 64, ATTEMPTS = 1000 };

static bool create(struct run_output *output, mode_t mode)
{
    output->fd = open(output->path, WRITING | O_CREAT | O_EXCL | O_APPEND, mode);
    return output->created = output->fd >= 0;
}

/* The name is the user's or the command's, so only its plain characters become part of a path. */
static void create_in_folder(struct run_output *output, const char *folder, const char *name)
{
    char stem[STEM_BYTES];
    snprintf(stem, sizeof stem, "%s", name);
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == stem || !strchr("._-", *c)))
            *c = '_';
    char date[32];
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    /* If this fails, so does creating the file, which says why. */
    (void)!folder_make(folder, &(struct error){""});
    for (int attempt = 0; attempt < ATTEMPTS && (attempt == 0 || (output->fd < 0 && errno == EEXIST));
         attempt++) {
        free(output->path);
        output->path = xformat("%s%s%s-%s-%d.%d.assay", folder, text_ends_with(folder, "/") ? "" : "/", stem,
                               date, getpid(), attempt);
        create(output, 0666);
    }
}

static bool set_aside(struct run_output *output)
{
    output->earlier_path = xformat("%s.%d.old", output->path, getpid());
    if (rename(output->path, output->earlier_path) == 0)
        return true;
    /* The longer name may not fit. */
    free(output->earlier_path);
    output->earlier_path = NULL;
    return unlink(output->path) == 0;
}

static bool open_path(struct run_output *output, const struct run_options *options, const char *name,
                      struct error *err)
{
    const char *path = options->output;
    struct stat info;
    bool exists = stat(path, &info) == 0;
    output->path = xstrdup(path);
    if (text_ends_with(path, "/") || (exists && S_ISDIR(info.st_mode))) {
        create_in_folder(output, path, name);
    } else if (!exists) {
        create(output, 0666);
    } else if (S_ISREG(info.st_mode) && !options->force) {
        return fail(err, "%s exists; give --force to replace it", path);
    } else if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, W_OK) == 0 &&
               set_aside(output)) {
        /* A new file, because a reader may have the old one mapped, and ext4 flushes one that was truncated.
         */
        create(output, info.st_mode & 0777);
    } else {
        output->fd = open(path, WRITING | O_TRUNC);
    }
    return output->fd >= 0 || fail(err, "cannot write %s: %s", path, strerror(errno));
}

bool run_output_open(struct run_output *output, const struct run_options *options, const char *name,
                     struct error *err)
{
    *output = (struct run_output){.fd = -1};
    if (options->output && !options->output_fd)
        return open_path(output, options, name, err);
    output->borrowed = options->output_fd;
    output->fd = options->output_fd ? (int)options->output_fd : memfd_create("recording", MFD_CLOEXEC);
    if (output->fd < 0 || fcntl(output->fd, F_SETFD, FD_CLOEXEC) != 0)
        return fail(err, "cannot open the recording: %s", strerror(errno));
    output->path = xformat("/proc/self/fd/%d", output->fd);
    return true;
}

bool run_output_confirm(const struct run_output *output, struct error *err)
{
    int copy = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 || close(copy) == 0 || fail(err, "cannot write %s: %s", output->path, strerror(errno));
}

void run_output_drop_earlier(struct run_output *output)
{
    if (output->earlier_path)
        unlink(output->earlier_path);
    free(output->earlier_path);
    output->earlier_path = NULL;
}

void run_output_close(struct run_output *output, bool keep)
{
    if (output->fd >= 0 && !output->borrowed)
        close(output->fd);
    if (output->created && !keep)
        unlink(output->path);
    if (output->earlier_path && !keep)
        rename(output->earlier_path, output->path);
    run_output_drop_earlier(output);
    free(output->path);
    *output = (struct run_output){.fd = -1};
}

bool command_output_check(const char *path, char *const *command, struct output_rules rules,
                          struct error *err)
{
    char *program = path && command ? spawn_find(command[0], getenv("PATH")) : NULL;
    bool ok = output_check_input(path, program, err) && output_check(path, rules, err);
    free(program);
    return ok;
}
