/* The few things that both ends do. */
#include "launcher/remote/protocol.h"

#include "common/base/text.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

enum { OPEN_FOLDERS = 8 };

bool job_id_is_valid(const char *id)
{
    return strlen(id) == JOB_ID_DIGITS && strspn(id, "0123456789abcdef") == JOB_ID_DIGITS;
}

bool make_parents(const char *path, struct error *err)
{
    bool ok = true;
    for (const char *slash = path; ok && (slash = strchr(slash + 1, '/'));) {
        char *folder = xmemdup(path, (size_t)(slash - path));
        ok = mkdir(folder, 0755) == 0 || errno == EEXIST ||
             fail(err, "cannot create %s: %s", folder, strerror(errno));
        free(folder);
    }
    return ok;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
