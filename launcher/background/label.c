/* Keeps labels in a private folder. The state file has the recording's path and a NUL, and once the recorder
 * is done, its complaint (empty if it has none) and another NUL. */
#include "launcher/background/label.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_VARIABLE "ASSAY_LABEL_DIR"
enum { CLAIM_ATTEMPTS = 20 };

bool label_check_name(const char *name, struct error *err)
{
    if (!name)
        return fail(err, "--label is missing");
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.");
    return (length > 0 && length <= LABEL_MAX_LENGTH && !name[length]) ||
           fail(err, "a label is 1 to %d letters, digits, '_', '-' or '.', not '%.80s'", LABEL_MAX_LENGTH,
                name);
}

/* Not TMPDIR or XDG_RUNTIME_DIR: `stop` often runs in another login, where those differ. */
static struct label label_named(const char *name)
{
    const char *chosen = getenv(FOLDER_VARIABLE);
    return (struct label){
        .folder = chosen && *chosen ? xstrdup(chosen) : xformat("/tmp/assay-labels-%u", geteuid()),
        .state_name = xformat("%s.state", name),
        .request_name = xformat("%s.stop", name),
        .folder_fd = -1,
        .state_fd = -1,
        .request_fd = -1,
    };
}

static void close_files(struct label *label)
{
    int *fds[] = {&label->request_fd, &label->state_fd, &label->folder_fd};
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        if (*fds[i] >= 0)
            close(*fds[i]);
        *fds[i] = -1;
    }
}

void label_close(struct label *label)
{
    close_files(label);
    free(label->folder);
    free(label->state_name);
    free(label->request_name);
}

/* Leaves ENOENT in errno if there is no folder. */
static bool open_folder(struct label *label, struct error *err)
{
    struct stat info;
    label->folder_fd = open(label->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (label->folder_fd < 0 || fstat(label->folder_fd, &info) != 0)
        return fail(err, "%s: %s; set " FOLDER_VARIABLE " to keep labels elsewhere", label->folder,
                    strerror(errno));
    errno = 0;
    return (info.st_uid == geteuid() && !(info.st_mode & (S_IRWXG | S_IRWXO))) ||
           fail(err, "%s is not private to this user; set " FOLDER_VARIABLE " to keep labels elsewhere",
                label->folder);
}

static int open_part(const struct label *label, const char *name, int flags)
{
    return openat(label->folder_fd, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static bool still_named(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && info.st_nlink > 0;
}

/* Only the holder of the lock removes the files, and only if they are still the ones that it locked. */
void label_remove(const struct label *label)
{
    if (label->state_fd < 0 || !still_named(label->state_fd))
        return;
    unlinkat(label->folder_fd, label->request_name, 0);
    unlinkat(label->folder_fd, label->state_name, 0);
    if (!getenv(FOLDER_VARIABLE))
        rmdir(label->folder);
}

enum claim { CLAIM_TAKEN, CLAIM_REFUSED, CLAIM_AGAIN };

static enum claim cannot_create(const struct label *label, struct error *err)
{
    error_set(err, "cannot make a label in %s: %s; set " FOLDER_VARIABLE " to keep labels elsewhere",
              label->folder, strerror(errno));
    return errno == ENOENT ? CLAIM_AGAIN : CLAIM_REFUSED;
}

/* A `stop` may remove the folder at any moment, and may still be reading an earlier recording's state. */
static enum claim try_claim(struct label *label, const char *name, struct error *err)
{
    if (mkdir(label->folder, 0700) != 0 && errno != EEXIST)
        return cannot_create(label, err);
    if (!open_folder(label, err))
        return errno == ENOENT ? CLAIM_AGAIN : CLAIM_REFUSED;
    if ((label->state_fd = open_part(label, label->state_name, O_RDWR | O_CREAT)) < 0)
        return cannot_create(label, err);
    if (flock(label->state_fd, LOCK_EX | LOCK_NB) != 0) {
        error_set(err, "'%s' is already recording; end it with 'assay stop --label %s'", name, name);
        return CLAIM_REFUSED;
    }
    if (!still_named(label->state_fd) || lseek(label->state_fd, 0, SEEK_END) > 0) {
        label_remove(label);
        error_set(err, "the label '%s' keeps changing", name);
        return CLAIM_AGAIN;
    }
    /* Open for writing too, it never reports that the last writer has left. */
    if ((mkfifoat(label->folder_fd, label->request_name, 0600) != 0 && errno != EEXIST) ||
        (label->request_fd = open_part(label, label->request_name, O_RDWR)) < 0)
        return cannot_create(label, err);
    return CLAIM_TAKEN;
}

bool label_claim(struct label *label, const char *name, struct error *err)
{
    *label = label_named(name);
    enum claim claim = CLAIM_AGAIN;
    for (int attempt = 0; claim == CLAIM_AGAIN && attempt < CLAIM_ATTEMPTS; attempt++) {
        close_files(label);
        claim = try_claim(label, name, err);
    }
    return claim == CLAIM_TAKEN;
}

/* If this fails, `stop` says that the recorder died, which errs on the safe side. */
static bool note(const struct label *label, const char *text)
{
    return file_write_all(label->state_fd, text, strlen(text) + 1);
}

void label_note_output(const struct label *label, const char *path)
{
    note(label, path);
}

void label_note_end(const struct label *label, const char *failure)
{
    note(label, failure ? failure : "");
}

static bool read_outcome(const struct label *label, const char *name, struct buffer *output,
                         struct error *err)
{
    char state[PATH_MAX + sizeof err->message + 1] = "";
    ssize_t size = pread(label->state_fd, state, sizeof state - 2, 0);
    const char *path = state, *complaint = state + strlen(path) + 1;
    if (!*path)
        return fail(err, "the recorder '%s' died before it began", name);
    if (complaint >= state + size)
        return fail(err, "the recorder '%s' had died; %s holds what it wrote until then", name, path);
    if (*complaint)
        return fail(err, "%s", complaint);
    buffer_puts(output, path);
    return true;
}

static bool stop_recorder(struct label *label, const char *name, struct buffer *output, struct error *err)
{
    if (!open_folder(label, err) && errno != ENOENT)
        return false;
    if ((label->state_fd = open_part(label, label->state_name, O_RDONLY)) < 0)
        return fail(err, "this user has no recording with the label '%s'", name);
    /* Being a reader itself spares this process a SIGPIPE when the recorder has gone. */
    label->request_fd = open_part(label, label->request_name, O_RDWR | O_NONBLOCK);
    bool asked = label->request_fd >= 0 && file_write_all(label->request_fd, "", 1);
    if (flock(label->state_fd, asked ? LOCK_EX : LOCK_EX | LOCK_NB) != 0)
        return fail(err, "cannot reach the recorder '%s'; send it SIGINT", name);
    bool whole = read_outcome(label, name, output, err);
    label_remove(label);
    return whole;
}

bool label_stop(const char *name, struct buffer *output, struct error *err)
{
    struct label label = label_named(name);
    bool whole = stop_recorder(&label, name, output, err);
    label_close(&label);
    return whole;
}
