/* Locates the installation. Programs live in PREFIX/bin, or in or below PREFIX/libexec/assay. */
#include "common/base/install.h"

#include "common/base/text.h"
#include "common/base/vec.h"

#include <errno.h>
#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>

static void drop_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

char *install_path(const char *relative)
{
    char path[PATH_MAX] = "";
    /* Without /proc, the path that the program was started by still serves. */
    if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0 &&
        !realpath((const char *)getauxval(AT_EXECFN), path))
        path[0] = '\0';
    drop_last_name(path);
    if (text_ends_with(path, "/libexec/assay/compat"))
        drop_last_name(path);
    if (text_ends_with(path, "/libexec/assay"))
        drop_last_name(path);
    drop_last_name(path);
    return xformat("%s/%s", path, relative);
}

void install_hand_over(const char *program, const char *command, char *const *arguments)
{
    string_list words = {0};
    VEC_PUSH(&words, install_path(program));
    string_list_add(&words, "%s", command);
    string_list_add_all(&words, arguments);
    execv(words.items[0], words.items);
    warn_user("'%s' needs %s: %s", command, words.items[0], strerror(errno));
    string_list_free(&words);
}
