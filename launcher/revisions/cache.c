/* An entry's folder is locked while it is in use, and its time of change is that of its last use. */
#include "launcher/revisions/cache.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "launcher/supervise/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { NAME_DIGITS = 16, MOST_ENTRIES = 512, POLL_US = 50 * 1000, MOST_LAG_MS = 20 };

#define LOCK_FILE "lock"
#define SIZE_FILE "bytes"
#define WHOLE_FILE "whole" /* "TIME DIGEST", of the files that were written before that time */

static FTS *walk(const char *path)
{
    return fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
}

void folder_remove(const char *path)
{
    FTS *tree = walk(path);
    for (FTSENT *file; tree && (file = fts_read(tree));) {
        if (file->fts_info == FTS_D)
            chmod(file->fts_accpath, S_IRWXU);
        else
            remove(file->fts_accpath);
    }
    if (tree)
        fts_close(tree);
}

static uint64_t folder_bytes(const char *path)
{
    uint64_t bytes = 0;
    FTS *tree = walk(path);
    for (FTSENT *file; tree && (file = fts_read(tree));)
        if (file->fts_info == FTS_F || file->fts_info == FTS_D)
            bytes += (uint64_t)file->fts_statp->st_blocks * S_BLKSIZE;
    if (tree)
        fts_close(tree);
    return bytes;
}

static bool write_note(const char *folder, const char *name, const char *text)
{
    char *path = xformat("%s/%s", folder, name);
    FILE *file = fopen(path, "we");
    free(path);
    if (file)
        fputs(text, file);
    return file && fclose(file) == 0;
}

bool cache_open(struct cache *cache, const char *folder, uint64_t limit_bytes, struct error *err)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *path = folder                     ? xformat("%s/builds", folder)
                 : caches && *caches == '/' ? xformat("%s/assay/builds", caches)
                 : home && *home            ? xformat("%s/.cache/assay/builds", home)
                                            : NULL;
    *cache = (struct cache){.limit_bytes = limit_bytes};
    bool made = path ? folder_make(path, err) && ((cache->folder = realpath(path, NULL)) ||
                                                  fail(err, "%s: %s", path, strerror(errno)))
                     : fail(err, "HOME is not set");
    free(path);
    return made || fail(err, "%s; --cache names another folder for the builds", err->message);
}

struct stored {
    char *path;
    uint64_t used_ns, bytes;
};

static int recency_order(const void *left, const void *right)
{
    const struct stored *a = left, *b = right;
    return ORDER(b->used_ns, a->used_ns) ?: strcmp(a->path, b->path);
}

static uint64_t noted_bytes(const char *path)
{
    char *note = xformat("%s/" SIZE_FILE, path), text[32];
    uint64_t bytes;
    bool noted = file_read_short(note, text, sizeof text) && text_to_u64(text, &bytes);
    free(note);
    return noted ? bytes : folder_bytes(path);
}

static void evict(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        unlinkat(fd, WHOLE_FILE, 0);
        /* The bulk goes first, so that what a kill leaves is still known for an entry. */
        char *tree = xformat("%s/" CACHE_TREE, path);
        folder_remove(tree);
        free(tree);
        folder_remove(path);
    }
    close(fd);
}

/* --cache may name a folder that has builds of the user's own, which can be named by hashes too. */
static bool is_entry(DIR *folder, const char *name)
{
    char *lock = xformat("%s/" LOCK_FILE, name);
    bool is_ours = strspn(name, "0123456789abcdef") == NAME_DIGITS && !name[NAME_DIGITS] &&
                   faccessat(dirfd(folder), lock, F_OK, 0) == 0;
    free(lock);
    return is_ours;
}

void cache_trim(const struct cache *cache)
{
    DIR *folder = cache->folder ? opendir(cache->folder) : NULL;
    if (!folder)
        return;
    VEC(struct stored) entries = {0};
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat info;
        if (!is_entry(folder, file->d_name) ||
            fstatat(dirfd(folder), file->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        char *path = xformat("%s/%s", cache->folder, file->d_name);
        VEC_PUSH(&entries, {path, stat_mtime_ns(&info), noted_bytes(path)});
    }
    closedir(folder);
    VEC_SORT(&entries, recency_order);
    uint64_t bytes = 0;
    VEC_EACH (entry, &entries) {
        bytes += entry->bytes;
        if (bytes > cache->limit_bytes || entry - entries.items >= MOST_ENTRIES)
            evict(entry->path);
        free(entry->path);
    }
    VEC_FREE(&entries);
}

void cache_close(struct cache *cache)
{
    cache_trim(cache);
    free(cache->folder);
    cache->folder = NULL;
}

bool cache_entry_open(struct cache_entry *entry, const struct cache *cache, const char *key,
                      struct error *err)
{
    *entry =
        (struct cache_entry){xformat("%s/%016" PRIx64, cache->folder, hash_bytes(key, strlen(key))), -1, -1};
    /* Another process may trim the folder away until it is locked; nothing can be made in it then. */
    for (int tries = 0; tries < 3 && entry->write_fd < 0; tries++) {
        if (entry->use_fd >= 0)
            close(entry->use_fd);
        entry->use_fd = -1;
        if (mkdir(entry->path, ACCESSPERMS) != 0 && errno != EEXIST)
            break;
        entry->use_fd = open(entry->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (entry->use_fd >= 0 && flock(entry->use_fd, LOCK_SH) == 0)
            entry->write_fd = openat(entry->use_fd, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    }
    if (entry->write_fd < 0)
        return fail(err, "cannot use %s: %s; --cache names another folder for the builds", entry->path,
                    strerror(errno));
    /* It may lie within a working tree. Another process may be reading the file, so it is written once. */
    if (faccessat(entry->use_fd, ".gitignore", F_OK, 0) != 0)
        write_note(entry->path, ".gitignore", "*\n");
    /* A process that is killed leaves no note, rather than an old one. */
    unlinkat(entry->use_fd, SIZE_FILE, 0);
    futimens(entry->use_fd, NULL);
    return true;
}

bool cache_entry_lock(const struct cache_entry *entry, struct error *err)
{
    for (bool told = false; flock(entry->write_fd, LOCK_EX | LOCK_NB) != 0; told = true) {
        if (errno != EWOULDBLOCK || interrupt_signal())
            return fail(err, "cannot lock %s: %s", entry->path, strerror(errno));
        if (!told)
            warn_user("waiting for another process that works in %s", entry->path);
        usleep(POLL_US);
    }
    return true;
}

void cache_entry_unlock(const struct cache_entry *entry)
{
    flock(entry->write_fd, LOCK_UN);
}

/* The caller frees it. */
static char *describe_files(const char *folder, uint64_t before_ns)
{
    uint64_t digest = 0;
    FTS *tree = walk(folder);
    for (FTSENT *file; tree && (file = fts_read(tree));)
        if (file->fts_info == FTS_F && stat_mtime_ns(file->fts_statp) < before_ns)
            digest += hash_bytes(file->fts_path, file->fts_pathlen) ^ stat_mtime_ns(file->fts_statp);
    if (tree)
        fts_close(tree);
    return xformat("%" PRIu64 " %" PRIx64, before_ns, digest);
}

bool cache_entry_mark_whole(const struct cache_entry *entry, const char *folder, struct error *err)
{
    uint64_t now_ns = clock_read_ns(CLOCK_REALTIME);
    char *files = describe_files(folder, now_ns);
    /* Files are stamped by a clock that lags. */
    for (int i = 0; i < MOST_LAG_MS && clock_read_ns(CLOCK_REALTIME_COARSE) < now_ns; i++)
        usleep(1000);
    bool marked = write_note(entry->path, WHOLE_FILE, files);
    free(files);
    return marked || fail(err, "cannot write in %s: %s", entry->path, strerror(errno));
}

bool cache_entry_is_whole(const struct cache_entry *entry, const char *folder, bool check_files)
{
    char *path = xformat("%s/" WHOLE_FILE, entry->path), then[64];
    bool whole = file_read_short(path, then, sizeof then);
    char *now = whole && check_files ? describe_files(folder, strtoull(then, NULL, 10)) : NULL;
    if (now && !text_equal(now, then)) {
        whole = flock(entry->use_fd, LOCK_EX | LOCK_NB) != 0;
        flock(entry->use_fd, LOCK_SH);
    }
    if (!whole)
        unlink(path);
    free(now);
    free(path);
    return whole;
}

static void release(struct cache_entry *entry)
{
    if (entry->path && entry->use_fd >= 0)
        close(entry->use_fd);
    if (entry->path && entry->write_fd >= 0)
        close(entry->write_fd);
    free(entry->path);
    *entry = (struct cache_entry){0};
}

void cache_entry_close(struct cache_entry *entry)
{
    if (entry->path && entry->write_fd >= 0) {
        char *bytes = xformat("%" PRIu64 "\n", folder_bytes(entry->path));
        write_note(entry->path, SIZE_FILE, bytes);
        free(bytes);
    }
    release(entry);
}

void cache_entry_remove(struct cache_entry *entry)
{
    char *path = entry->path ? xstrdup(entry->path) : NULL;
    release(entry);
    if (path)
        evict(path);
    free(path);
}
