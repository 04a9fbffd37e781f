/* Reads and writes whole files. */
#include "common/base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_LIMIT_BYTES ((size_t)1 << 30)

/* Reads until the input ends, or has given `enough_bytes`. */
static bool read_up_to(int fd, const char *path, size_t enough_bytes, struct buffer *contents,
                       struct error *err)
{
    char block[16384];
    for (size_t total = 0; total < enough_bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
        if (got <= 0)
            return got == 0 || fail(err, "%s: %s", path, strerror(errno));
        buffer_append(contents, block, (size_t)got);
        total += (size_t)got;
    }
    return true;
}

static bool read_to_end(int fd, const char *path, size_t limit_bytes, struct buffer *contents,
                        struct error *err)
{
    size_t before = contents->size;
    return read_up_to(fd, path, limit_bytes + (limit_bytes < SIZE_MAX), contents, err) &&
           (contents->size - before <= limit_bytes ||
            fail(err, "%s: larger than the limit of %zu bytes", path, limit_bytes));
}

bool file_read(const char *path, size_t limit_bytes, struct buffer *contents, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, "%s: %s", path, strerror(errno));
    bool ok = read_to_end(fd, path, limit_bytes, contents, err);
    close(fd);
    return ok;
}

bool file_read_short(const char *path, char *text, size_t capacity)
{
    text[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, capacity - 1);
    close(fd);
    if (size <= 0)
        return false;
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    text[size] = '\0';
    return true;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

bool folder_make(const char *path, struct error *err)
{
    char *above = xstrdup(path);
    for (char *slash = above; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(above, 0777);
    }
    free(above);
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           fail(err, "cannot make %s: %s", path, strerror(errno));
}

bool file_view_open_checked(struct file_view *view, const char *path, size_t head_bytes,
                            file_head_check *check, struct error *err)
{
    *view = (struct file_view){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, "%s: %s", path, strerror(errno));
    struct stat info;
    bool ok;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0) {
        void *data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        ok = data != MAP_FAILED || fail(err, "%s: cannot map it: %s", path, strerror(errno));
        if (ok)
            *view = (struct file_view){data, (size_t)info.st_size, true};
        ok = ok && (!check || view->size < head_bytes || check(path, data, head_bytes, err));
    } else {
        struct buffer contents = {0};
        ok = read_up_to(fd, path, head_bytes, &contents, err);
        if (ok && contents.size >= head_bytes)
            ok = (!check || check(path, contents.data, head_bytes, err)) &&
                 read_to_end(fd, path, PIPE_LIMIT_BYTES, &contents, err);
        view->size = contents.size;
        view->data = buffer_take(&contents);
    }
    close(fd);
    if (!ok)
        file_view_close(view);
    return ok;
}

bool file_view_open(struct file_view *view, const char *path, struct error *err)
{
    return file_view_open_checked(view, path, 0, NULL, err);
}

void file_view_release(const struct file_view *view, size_t offset, size_t size)
{
    size_t slack = offset % (size_t)getpagesize();
    if (view->mapped)
        madvise((char *)view->data + offset - slack, size + slack, MADV_DONTNEED);
}

void file_view_close(struct file_view *view)
{
    if (view->mapped)
        munmap((void *)view->data, view->size);
    else
        free((void *)view->data);
    *view = (struct file_view){0};
}

char *file_private_folder(struct error *err)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = xformat("%s/assay-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (mkdtemp(folder))
        return folder;
    error_set(err, "cannot create %s: %s", folder, strerror(errno));
    free(folder);
    return NULL;
}
