/* Tries the held descriptors, the user's folders, the recorded path, and then debuginfod. */
#include "analyzer/symbols/binary_finder.h"

#include "analyzer/symbols/debuginfod.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/elf/debug_file.h"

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
    VEC_PUSH(&finder->loose, {fd, fd < 0 ? xstrdup(path) : NULL, build_id ? xstrdup(build_id) : NULL,
                              (uint64_t)info.st_size, stat_mtime_ns(&info)});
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
static struct elf_file *open_loose(struct binary_finder *finder, const struct object *object)
{
    if (!finder->listed)
        list_loose(finder);
    const struct loose_file *best = NULL;
    VEC_EACH (file, &finder->loose)
        if (is_object(object, file->build_id, file->size_bytes, file->mtime_ns) &&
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
        file = open_loose(finder, object);
    if (!file)
        file = open_below("", object, sysroot ? &ignored : err);
    return file ? file : debuginfod_open(DEBUGINFOD_EXECUTABLE, object->build_id);
}

/* Frees `path`. NULL unless the file there has this build ID. */
static struct elf_file *open_build(char *path, const char *build_id)
{
    struct stat info;
    struct error ignored;
    struct elf_file *file = open_regular(-1, path, &info, &ignored);
    free(path);
    const char *found = file ? elf_file_info(file)->build_id : NULL;
    if (found && text_equal(found, build_id))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *open_debug_below(const char *sysroot, const char *build_id)
{
    if (!sysroot || !build_id || strlen(build_id) < 2)
        return NULL;
    return open_build(xformat("%s/usr/lib/debug/.build-id/%.2s/%s.debug", sysroot, build_id, build_id + 2),
                      build_id);
}

struct elf_file *binary_finder_open_debug(const struct binary_finder *finder, const struct elf_file *file)
{
    struct elf_file *debug = open_debug_below(finder->search.sysroot, elf_file_info(file)->build_id);
    if (!debug)
        debug = elf_debug_file_find(file);
    return debug ? debug : debuginfod_open(DEBUGINFOD_DEBUG_FILE, elf_file_info(file)->build_id);
}

/* `name` is absolute, or else relative to the folder of the file that has it. */
static struct elf_file *open_linked(const char *sysroot, const struct elf_file *file, const char *name,
                                    const char *build_id)
{
    if (name[0] == '/') {
        struct elf_file *below = sysroot ? open_build(xformat("%s%s", sysroot, name), build_id) : NULL;
        return below ? below : open_build(xstrdup(name), build_id);
    }
    char *own = realpath(elf_file_info(file)->path, NULL);
    char *path = own ? xformat("%.*s%s", (int)(path_base_name(own) - own), own, name) : NULL;
    free(own);
    return path ? open_build(path, build_id) : NULL;
}

struct elf_file *binary_finder_open_shared(const struct binary_finder *finder, const struct elf_file *file)
{
    /* The section is a file's name, a NUL, and that file's build ID. */
    const struct elf_section *link = elf_file_section(file, ".gnu_debugaltlink");
    const uint8_t *end = link && link->bytes ? memchr(link->bytes, '\0', link->header.sh_size) : NULL;
    if (!end)
        return NULL;
    size_t id_bytes = link->header.sh_size - (size_t)(end + 1 - link->bytes);
    char *build_id = xcalloc(2 * id_bytes + 1, 1);
    text_from_bytes(build_id, end + 1, id_bytes);
    const char *sysroot = finder->search.sysroot;
    struct elf_file *shared = open_linked(sysroot, file, (const char *)link->bytes, build_id);
    if (!shared)
        shared = open_debug_below(sysroot ? sysroot : "", build_id);
    if (!shared)
        shared = debuginfod_open(DEBUGINFOD_DEBUG_FILE, build_id);
    free(build_id);
    return shared;
}
