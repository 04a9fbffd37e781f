/* Lists and hashes the files that go to a target. */
#include "launcher/remote/kit.h"

#include "common/base/file.h"
#include "common/base/install.h"
#include "common/base/map.h"
#include "common/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OTHER_KITS "libexec/assay/targets"

static const char *const roots[] = {LAUNCHER_PROGRAM, "libexec/assay"};
static const char *const host_only[] = {ANALYZER_PROGRAM, COMPAT_PROGRAM, "libexec/assay/compat", OTHER_KITS};

static bool add_entry(struct kit *kit, const char *name, struct buffer *summary, struct error *err);

static bool add_folder(struct kit *kit, const char *name, const char *path, struct buffer *summary,
                       struct error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return fail(err, "%s: %s", path, strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *inner = xformat("%s/%s", name, entries[i]->d_name);
        ok = ok && (entries[i]->d_name[0] == '.' || add_entry(kit, inner, summary, err));
        free(inner);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool add_file(struct kit *kit, const char *name, const char *path, mode_t mode, struct buffer *summary,
                     struct error *err)
{
    if (S_ISLNK(mode)) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            return fail(err, "%s: %s", path, strerror(errno));
        VEC_PUSH(&kit->files, {xstrdup(name), xstrdup(target)});
        buffer_printf(summary, "%s -> %s\n", name, target);
        return true;
    }
    struct file_view file;
    if (!file_view_open(&file, path, err))
        return false;
    bool executable = mode & S_IXUSR;
    VEC_PUSH(&kit->files, {xstrdup(name), NULL, executable});
    buffer_printf(summary, "%s %d %" PRIx64 "\n", name, executable, hash_bytes(file.data, file.size));
    file_view_close(&file);
    return true;
}

static bool add_entry(struct kit *kit, const char *name, struct buffer *summary, struct error *err)
{
    if (text_is_any(name, host_only, COUNT_OF(host_only)))
        return true;
    char *path = xformat("%s/%s", kit->prefix, name);
    struct stat info;
    bool ok = lstat(path, &info) == 0 || fail(err, "%s: %s", path, strerror(errno));
    ok = ok && (S_ISDIR(info.st_mode) ? add_folder(kit, name, path, summary, err)
                                      : add_file(kit, name, path, info.st_mode, summary, err));
    free(path);
    return ok;
}

bool kit_open(struct kit *kit, const char *prefix, struct error *err)
{
    *kit = (struct kit){.prefix = xstrdup(prefix)};
    struct buffer summary = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(roots); i++)
        ok = add_entry(kit, roots[i], &summary, err);
    snprintf(kit->hash, sizeof kit->hash, "%016" PRIx64, hash_bytes(buffer_text(&summary), summary.size));
    buffer_free(&summary);
    return ok;
}

bool kit_find(struct kit *kit, const char *machine, struct error *err)
{
    *kit = (struct kit){0};
    if (!text_equal(machine, "x86_64") && !text_equal(machine, "aarch64"))
        return fail(err, "the target is %s, and assay runs on x86_64 and aarch64", machine);
    const char *chosen = getenv("ASSAY_KITS");
    char *kits = chosen && *chosen ? xstrdup(chosen) : install_path(OTHER_KITS);
    char *prefix = xformat("%s/%s", kits, machine);
    free(kits);
    struct utsname host;
    if (access(prefix, F_OK) != 0 && uname(&host) == 0 && text_equal(host.machine, machine)) {
        free(prefix);
        prefix = install_path(".");
    }
    bool ok =
        access(prefix, F_OK) == 0
            ? kit_open(kit, prefix, err)
            : fail(err, "the target is %s, and no assay for it is installed in %s; docs/targets.md tells how",
                   machine, prefix);
    free(prefix);
    return ok;
}

void kit_free(struct kit *kit)
{
    VEC_EACH (file, &kit->files) {
        free(file->name);
        free(file->link_target);
    }
    VEC_FREE(&kit->files);
    free(kit->prefix);
    *kit = (struct kit){0};
}
