/* The loader splits LD_PRELOAD at spaces and colons, and a program that gives up root must still be able
 * to read the shim. Where the installed path will not do, a copy in a temporary folder stands in for it.
 * That copy stays: a daemon that outlives the run would print loader errors if it vanished. */
#include "launcher/channel/shim_path.h"

#include "common/base/file.h"
#include "common/base/install.h"
#include "common/base/map.h"
#include "common/base/output.h"
#include "common/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool others_can_reach(char *folder)
{
    bool reachable = true;
    for (char *end = folder; reachable && *end;) {
        end = strchrnul(end + 1, '/');
        char held = *end;
        *end = '\0';
        struct stat info;
        reachable = stat(folder, &info) == 0 && (info.st_mode & S_IXOTH);
        *end = held;
    }
    return reachable;
}

/* Appends the paths below `root`/`relative`, each folder before what it holds. */
static void list_files(const char *root, const char *relative, string_list *paths)
{
    char *path = xformat("%s%s", root, relative);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat info;
        if (*entry->d_name == '.' || fstatat(dirfd(folder), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        char *found = xformat("%s/%s", relative, entry->d_name);
        VEC_PUSH(paths, found);
        if (S_ISDIR(info.st_mode))
            list_files(root, found, paths);
    }
    if (folder)
        closedir(folder);
    free(path);
}

/* Sizes and times tell one installation from another, without reading it on every run. */
static uint64_t fingerprint(const char *root, const string_list *paths)
{
    uint64_t sum = 0;
    VEC_EACH (relative, paths) {
        char *path = xformat("%s%s", root, *relative);
        struct stat info;
        if (lstat(path, &info) == 0 && S_ISREG(info.st_mode)) {
            uint64_t parts[] = {hash_bytes(*relative, strlen(*relative)), (uint64_t)info.st_size,
                                (uint64_t)info.st_mtim.tv_sec, (uint64_t)info.st_mtim.tv_nsec};
            sum += hash_bytes(parts, sizeof parts);
        }
        free(path);
    }
    return sum;
}

static bool copy_entry(const char *from, const char *to)
{
    struct stat info;
    char target[PATH_MAX] = "";
    if (lstat(to, &info) == 0)
        return true;
    if (lstat(from, &info) != 0)
        return false;
    if (S_ISLNK(info.st_mode))
        return readlink(from, target, sizeof target - 1) > 0 && (symlink(target, to) == 0 || errno == EEXIST);
    if (S_ISDIR(info.st_mode))
        return (mkdir(to, 0700) == 0 || errno == EEXIST) && chmod(to, 0755) == 0;
    struct error ignored;
    struct file_view view;
    struct output_file out = {0};
    bool ok = file_view_open(&view, from, &ignored) &&
              output_file_open(&out, to, OUTPUT_UNCHECKED, &ignored) &&
              fwrite(view.data, 1, view.size, out.stream) == view.size &&
              fchmod(fileno(out.stream), 0644) == 0 && output_file_commit(&out, &ignored);
    output_file_discard(&out);
    file_view_close(&view);
    return ok;
}

/* Fills in what the alias lacks. It must be this user's alone to write, or another could swap the shim. */
static bool complete_alias(const char *root, const string_list *paths, const char *alias)
{
    struct stat info;
    struct statvfs mount;
    bool ok = (mkdir(alias, 0700) == 0 || errno == EEXIST) && lstat(alias, &info) == 0 &&
              S_ISDIR(info.st_mode) && info.st_uid == geteuid() && !(info.st_mode & 022) &&
              chmod(alias, 0755) == 0;
    if (ok && (statvfs(alias, &mount) != 0 || (mount.f_flag & ST_NOEXEC))) {
        rmdir(alias);
        return false;
    }
    VEC_EACH (relative, paths) {
        char *from = xformat("%s%s", root, *relative);
        char *to = xformat("%s%s", alias, *relative);
        ok = ok && copy_entry(from, to);
        free(from);
        free(to);
    }
    return ok;
}

static char *make_alias(const char *root)
{
    static const char *const parents[] = {"/tmp", "/var/tmp", "/dev/shm"};
    string_list paths = {0};
    list_files(root, "", &paths);
    uint64_t identity = fingerprint(root, &paths);
    char *alias = NULL;
    for (size_t i = 0; i < COUNT_OF(parents) && !alias; i++) {
        alias = xformat("%s/assay-shim-%08x-%016" PRIx64, parents[i], geteuid(), identity);
        if (!complete_alias(root, &paths, alias)) {
            free(alias);
            alias = NULL;
        }
    }
    string_list_free(&paths);
    return alias;
}

/* Takes `folder`, and returns it or its alias. */
static char *usable_folder(char *folder, struct error *err)
{
    bool nameable = !strpbrk(folder, " :$");
    char *alias = !nameable || (geteuid() == 0 && !others_can_reach(folder)) ? make_alias(folder) : NULL;
    if (nameable && !alias)
        return folder;
    if (!alias)
        error_set(err, "LD_PRELOAD cannot name %s, and no temporary folder can hold a copy", folder);
    free(folder);
    return alias;
}

char *shim_path(const char *file, enum preloading preloading, struct error *err)
{
    if (preloading == PRELOADING_FOREIGN || preloading == PRELOADING_LISTED) {
        error_set(err, preloading == PRELOADING_FOREIGN ? "the command runs a program for another machine"
                                                        : "the command only lists libraries");
        return NULL;
    }
    char *folder = install_path("libexec/assay/shim");
    char *installed = xformat("%s" SHIM_PORTABLE_FOLDER "%s", folder, file);
    char *entry = NULL;
    if (access(installed, R_OK) != 0)
        error_set(err, "%s: %s", installed, strerror(errno));
    else if ((folder = usable_folder(folder, err)))
        entry = xformat("%s%s%s", folder,
                        preloading == PRELOADING_CERTAIN ? SHIM_PLAIN_FOLDER : SHIM_PORTABLE_FOLDER, file);
    free(installed);
    free(folder);
    return entry;
}

char *shim_preload_list(const char *users, const char *shim)
{
    struct buffer list = {0};
    bool leads = text_ends_with(shim, HEAP_SHIM_FILE);
    buffer_puts(&list, leads ? shim : "");
    for (const char *at = users ? users : ""; *(at += strspn(at, " :"));) {
        char *entry = xmemdup(at, strcspn(at, " :"));
        if (!preloading_is_shim(entry))
            buffer_printf(&list, leads ? ":%s" : "%s:", entry);
        at += strlen(entry);
        free(entry);
    }
    buffer_puts(&list, leads ? "" : shim);
    return buffer_take(&list);
}
