/* The copy lies among links to all that surrounds the original, so it finds its libraries and data. */
#include "launcher/simulate/plain_copy.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes `root` + `folder`, with a link to each of the folder's entries but `except`. */
static void mirror_folder(const char *root, const char *folder, const char *except)
{
    char *mirror = xformat("%s%s", root, folder);
    DIR *listing = mkdir(mirror, 0700) == 0 ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *target = xformat("%s%s", folder, entry->d_name), *link = xformat("%s%s", root, target);
        if (!text_equal(entry->d_name, except))
            (void)!symlink(target, link);
        free(link);
        free(target);
    }
    if (listing)
        closedir(listing);
    free(mirror);
}

static bool write_copy(const struct elf_view *executable, const char *path)
{
    Elf64_Shdr info, names;
    if (!elf_view_section(executable, ".debug_info", &info).size ||
        !elf_view_section(executable, ".shstrtab", &names).size)
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (fd < 0)
        return false;
    bool written = file_write_all(fd, executable->file.data, executable->file.size) &&
                   pwrite(fd, "_", 1, (off_t)(names.sh_offset + info.sh_name)) == 1;
    close(fd);
    return written;
}

char *plain_copy_make(const struct elf_view *executable, const char *path, const char *stem)
{
    /* GCC writes no such section. */
    char *real = elf_view_section(executable, ".debug_str_offsets", NULL).size ? realpath(path, NULL) : NULL;
    if (!real)
        return NULL;
    char *root = xformat("%s" PLAIN_COPY_MARK, stem);
    for (const char *slash = real; slash; slash = strchr(slash + 1, '/')) {
        char *folder = xmemdup(real, (size_t)(slash + 1 - real));
        char *next = xmemdup(slash + 1, strcspn(slash + 1, "/"));
        mirror_folder(root, folder, next);
        free(next);
        free(folder);
    }
    char *copy = xformat("%s%s", root, real);
    free(root);
    free(real);
    if (write_copy(executable, copy))
        return copy;
    free(copy);
    return NULL;
}

const char *plain_copy_original(const char *path)
{
    const char *mark = strstr(path, PLAIN_COPY_MARK "/");
    return mark ? mark + strlen(PLAIN_COPY_MARK) : path;
}
