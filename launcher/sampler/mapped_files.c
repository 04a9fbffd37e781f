/* News of a mapping comes some milliseconds late, when its path may already lead to another file.
 * So the file is checked against the mapping, and sought through /proc if it is not the same. */
#include "launcher/sampler/mapped_files.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/elf/debug_file.h"
#include "common/unwind/module.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static uint64_t unix_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static bool changed_since(struct timespec time, const struct file_claim *claim)
{
    return unix_ns(time) > claim->unix_ns && unix_ns(time) <= clock_read_ns(CLOCK_REALTIME);
}

/* Inode numbers are reused, and a layered file system may give stat another than the mapping has. */
static bool is_claimed_file(const struct stat *status, const struct file_claim *claim, bool trust_path)
{
    if (!S_ISREG(status->st_mode))
        return false;
    if (claim->inode && status->st_ino != claim->inode)
        return trust_path && !changed_since(status->st_ctim, claim);
    return !changed_since(status->st_mtim, claim);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           unix_ns(a->st_mtim) == unix_ns(b->st_mtim);
}

/* Only root may follow map_files. A memfd, or a file that was unlinked, may still have its descriptor. */
static char *locate_descriptor(const struct file_claim *claim, struct stat *status)
{
    enum { MOST_DESCRIPTORS = 1024 };
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%u/fd", claim->pid);
    DIR *descriptors = opendir(folder);
    if (!descriptors)
        return NULL;
    char *found = NULL;
    const struct dirent *entry;
    for (size_t i = 0; !found && i < MOST_DESCRIPTORS && (entry = readdir(descriptors)); i++)
        if (fstatat(dirfd(descriptors), entry->d_name, status, 0) == 0 && !status->st_nlink &&
            is_claimed_file(status, claim, false))
            found = xformat("%s/%s", folder, entry->d_name);
    closedir(descriptors);
    return found;
}

/* A path that leads to the file now, for the caller to free, or NULL. */
static char *locate(const struct file_claim *claim, const char *path, struct stat *status)
{
    if (stat(path, status) == 0 && is_claimed_file(status, claim, false))
        return xstrdup(path);
    const struct {
        char *path;
        bool trusted;
    } routes[] = {
        {xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, claim->pid, claim->start, claim->end), false},
        {claim->inode ? xformat("/proc/%u/exe", claim->pid) : NULL, false},
        {xformat("/proc/%u/root%s", claim->pid, path), true},
        {xstrdup(path), true},
    };
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (!found && routes[i].path && stat(routes[i].path, status) == 0 &&
            is_claimed_file(status, claim, routes[i].trusted))
            found = routes[i].path;
        else
            free(routes[i].path);
    }
    return found || !claim->inode ? found : locate_descriptor(claim, status);
}

static bool is_c_library(const char *path)
{
    static const char *const prefixes[] = {"libc.so",    "libc-",     "libm.so",  "libm-",
                                           "libpthread", "libdl",     "librt.so", "ld-",
                                           "libgcc_s",   "libassay-", "adapter-"};
    return text_starts_with_any(path_base_name(path), prefixes, COUNT_OF(prefixes));
}

static int open_debug_frame(int fd, const char *path)
{
    struct error ignored;
    struct elf_file *file = elf_file_open_fd(fd, path, &ignored);
    struct elf_file *debug = file ? elf_debug_file_find(file, &(struct debug_search){0}, &ignored) : NULL;
    int found = debug && (elf_file_section(debug, ".debug_frame") || elf_file_section(debug, ".zdebug_frame"))
                    ? open(elf_file_info(debug)->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                    : -1;
    elf_file_close(debug);
    elf_file_close(file);
    return found;
}

static struct mapped_file *add(struct mapped_files *files, const char *route, const char *path)
{
    struct mapped_file file = {.fd = open(route, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (file.fd < 0)
        return NULL;
    if (fstat(file.fd, &file.status) != 0 || !(file.module = unwind_module_open(file.fd))) {
        close(file.fd);
        return NULL;
    }
    file.is_c_library = is_c_library(path);
    if (!file.is_c_library)
        unwind_module_seek_debug_frame(file.module, open_debug_frame, path);
    file.object = (uint32_t)object_table_id_of_open(files->objects, path, file.fd);
    *int_map_slot(&files->by_path, string_pool_add(&files->paths, path, strlen(path))) = files->files.count;
    VEC_PUSH(&files->files, file);
    files->open_count++;
    return &files->files.items[files->files.count - 1];
}

static struct mapped_file *held_at(const struct mapped_files *files, const char *path)
{
    const uint64_t *index =
        int_map_find(&files->by_path, string_pool_find(&files->paths, path, strlen(path)));
    return index && files->files.items[*index].module ? &files->files.items[*index] : NULL;
}

static char *path_when_linked(const char *path)
{
    return xmemdup(path, strlen(path) - (text_ends_with(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0));
}

struct mapped_file *mapped_files_add_copy(struct mapped_files *files, const char *path, int fd)
{
    char *route = xformat("/proc/self/fd/%d", fd), *linked = path_when_linked(path);
    struct mapped_file *file = add(files, route, linked);
    free(linked);
    free(route);
    return file;
}

struct mapped_file *mapped_files_find(struct mapped_files *files, const struct file_claim *claim)
{
    bool is_memfd = claim->inode && text_starts_with(claim->path, "/memfd:");
    if (is_memfd && claim->inode == files->other_memfd)
        return NULL;
    char *path = path_when_linked(claim->path);
    struct mapped_file *file = held_at(files, path);
    struct stat status;
    char *route = locate(claim, path, &status);
    if (route && (!file || !is_same_file(&file->status, &status)))
        file = add(files, route, path);
    else if (!route && file && file->status.st_ino != claim->inode)
        file = NULL;
    if (is_memfd && !file)
        files->other_memfd = claim->inode;
    free(route);
    free(path);
    return file;
}

static void release(struct mapped_files *files, struct mapped_file *file)
{
    if (!file->module)
        return;
    unwind_module_free(file->module);
    if (file->fd >= 0)
        close(file->fd);
    file->module = NULL;
    file->fd = -1;
    files->open_count--;
}

void mapped_files_release(struct mapped_files *files, size_t down_to)
{
    VEC_EACH (file, &files->files)
        if (!file->marked && !file->sampled)
            release(files, file);
    VEC_EACH (file, &files->files) {
        if (!file->marked && files->open_count > down_to)
            release(files, file);
        file->marked = false;
    }
}

void mapped_files_free(struct mapped_files *files)
{
    VEC_EACH (file, &files->files)
        release(files, file);
    VEC_FREE(&files->files);
    string_pool_free(&files->paths);
    int_map_free(&files->by_path);
}
