/* Tries the held descriptors, the user's folders, the recorded path, and then debuginfod. */
#include "analyzer/symbols/binary_finder.h"

#include "analyzer/dwarf/debug_files.h"
#include "analyzer/dwarf/debuginfod.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file whose name says nothing: a held descriptor, or one in the folder of binaries. */
struct loose_file {
    int fd;     /* or -1 */
    char *path; /* or NULL */
    char *build_id;
    uint64_t size_bytes, mtime_ns;
    bool is_debug_file; /* it lacks the code */
};

struct binary_finder {
    struct binary_search search;
    bool listed;
    VEC(struct loose_file) loose;
};

struct binary_finder *binary_finder_new(const struct binary_search *search)
{
    struct binary_finder *finder = xcalloc(1, sizeof *finder);
    finder->search = *search;
    return finder;
}

void binary_finder_free(struct binary_finder *finder)
{
    VEC_EACH (file, &finder->loose) {
        free(file->path);
        free(file->build_id);
    }
    VEC_FREE(&finder->loose);
    free(finder);
}

/* Opens `fd` if it is not -1, and otherwise `path`. A recording may name anything, so what is not a
 * regular file is never opened. */
static struct elf_file *open_regular(int fd, const char *path, struct stat *info, struct error *err)
{
    if ((fd >= 0 ? fstat(fd, info) : stat(path, info)) != 0)
        error_set(err, "%s: %s", path, strerror(errno));
    else if (!S_ISREG(info->st_mode))
        error_set(err, "%s: not a regular file", path);
    else
        return fd >= 0 ? elf_file_open_fd(fd, path, err) : elf_file_open(path, err);
    return NULL;
}

static void add_loose(struct binary_finder *finder, int fd, const char *path)
{
    struct stat info;
    struct error ignored;
    struct elf_file *file = open_regular(fd, path, &info, &ignored);
    if (!file)
        return;
    const char *build_id = elf_file_info(file)->build_id;
    const struct elf_section *text = elf_file_section(file, ".text");
    VEC_PUSH(&finder->loose, {fd, fd < 0 ? xstrdup(path) : NULL, build_id ? xstrdup(build_id) : NULL,
                              (uint64_t)info.st_size, stat_mtime_ns(&info), text && !text->bytes});
    elf_file_close(file);
}

static void list_loose(struct binary_finder *finder)
{
    finder->listed = true;
    VEC_EACH (fd, &finder->search.held_fds)
        add_loose(finder, *fd, "");
    struct dirent **entries = NULL;
    int count = finder->search.binaries ? scandir(finder->search.binaries, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        char *path = xformat("%s/%s", finder->search.binaries, entries[i]->d_name);
        add_loose(finder, -1, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

/* Times are compared in whole seconds if either has lost the rest, as copying between machines does. */
static bool same_time(uint64_t a_ns, uint64_t b_ns)
{
    bool coarse = a_ns % NS_PER_SECOND == 0 || b_ns % NS_PER_SECOND == 0;
    return coarse ? a_ns / NS_PER_SECOND == b_ns / NS_PER_SECOND : a_ns == b_ns;
}

static bool is_object(const struct object *object, const char *build_id, uint64_t size_bytes,
                      uint64_t modified_ns)
{
    if (object->build_id)
        return build_id && text_equal(build_id, object->build_id);
    return size_bytes == object->size_bytes && same_time(modified_ns, object->mtime_ns);
}

/* Of several files with the build ID, the largest is the one that was not stripped. */
static struct elf_file *open_loose(struct binary_finder *finder, const struct object *object, bool debug_file)
{
    if (!finder->listed)
        list_loose(finder);
    const struct loose_file *best = NULL;
    VEC_EACH (file, &finder->loose)
        if (file->is_debug_file == debug_file &&
            is_object(object, file->build_id, file->size_bytes, file->mtime_ns) &&
            (!best || file->size_bytes > best->size_bytes))
            best = file;
    struct stat info;
    struct error ignored;
    return best ? open_regular(best->fd, best->path ? best->path : object->path, &info, &ignored) : NULL;
}

static struct elf_file *open_below(const char *root, const struct object *object, struct error *err)
{
    char *path = xformat("%s%s", root, object->path);
    struct stat info;
    struct elf_file *file = open_regular(-1, path, &info, err);
    if (file &&
        !is_object(object, elf_file_info(file)->build_id, (uint64_t)info.st_size, stat_mtime_ns(&info))) {
        error_set(err, "%s: changed since the run", path);
        elf_file_close(file);
        file = NULL;
    }
    free(path);
    return file;
}

struct elf_file *binary_finder_open(struct binary_finder *finder, const struct object *object,
                                    struct error *err)
{
    const char *sysroot = finder->search.sysroot;
    struct error ignored;
    struct elf_file *file = sysroot ? open_below(sysroot, object, err) : NULL;
    if (!file)
        file = open_loose(finder, object, false);
    if (!file)
        file = open_below("", object, sysroot ? &ignored : err);
    return file ? file : debuginfod_open(DEBUGINFOD_EXECUTABLE, object->build_id);
}

struct debug_search binary_finder_debug_search(const struct binary_finder *finder,
                                               const struct object *object)
{
    /* Distributions strip all that they ship, and few users install the debug packages. */
    static const char *const packaged[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib", "/bin/", "/sbin/"};
    return (struct debug_search){finder->search.sysroot, finder->search.binaries,
                                 text_starts_with_any(object->path, packaged, COUNT_OF(packaged))};
}

struct elf_file *binary_finder_open_debug(struct binary_finder *finder, const struct object *object,
                                          const struct elf_file *file, struct debug_search *search)
{
    struct elf_file *loose = object->build_id ? open_loose(finder, object, true) : NULL;
    return loose ? loose : debug_file_open(file, search);
}
