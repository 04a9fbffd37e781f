/* Finds the shim among the words of LD_PRELOAD, to which the program may have added others. */
#include "preload/preload_entry.h"

#include "preload/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PATH_BYTES = 1024, SUFFIX_LENGTH = sizeof SHIM_PORTABLE_SUFFIX - 1 };

/* As the launcher wrote it. It is also a file's true path, through a link named $PLATFORM. */
static char path[PATH_BYTES];

static bool is_separator(char c)
{
    return c == ':' || c == ' ';
}

void preload_entry_restore(char *const *environment)
{
    char *word = (char *)shim_getenv_in(environment, "LD_PRELOAD");
    for (size_t length = 0; word && *word; word += length + (word[length] != '\0')) {
        for (length = 0; word[length] && !is_separator(word[length]);)
            length++;
        if (length < SUFFIX_LENGTH)
            continue;
        char *suffix = word + length - SUFFIX_LENGTH;
        if (after_prefix(suffix, SHIM_PLAIN_SUFFIX))
            memcpy(suffix, SHIM_PORTABLE_SUFFIX, SUFFIX_LENGTH);
        if (after_prefix(suffix, SHIM_PORTABLE_SUFFIX) && length < sizeof path)
            append_text(path, word, length);
    }
}

static long try_to_open(void)
{
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? fd : SYSTEM_CALL(SYS_close, fd);
}

const char *preload_entry_obstacle(void)
{
    if (shim.confined)
        return CONFINED_REASON;
    if (!*path)
        return NULL;
    long result = SYSTEM_CALL(SYS_faccessat, AT_FDCWD, path, R_OK);
    /* Landlock, which needs no_new_privs, stops `open` and lets `access` pass. */
    if (result == 0 && shim.no_new_privileges)
        result = try_to_open();
    return result == -ENOENT || result == -EACCES || result == -ENOTDIR
               ? "it ran in a sandbox or as a user that cannot read the shim"
               : NULL;
}

enum preload_edit preload_entry_edit_for(enum preloading preloading)
{
    static const enum preload_edit edits[] = {[PRELOADING_CERTAIN] = PRELOAD_MAKE_PLAIN,
                                              [PRELOADING_HARMLESS] = PRELOAD_KEEP,
                                              [PRELOADING_FOREIGN] = PRELOAD_REMOVE,
                                              [PRELOADING_LISTED] = PRELOAD_REMOVE};
    return edits[preloading];
}

static const char *find_path(const char *entry)
{
    const char *value = *path ? after_prefix(entry, PRELOAD_ENTRY_PREFIX) : NULL;
    for (const char *at = value; at && *at; at++) {
        const char *end = at == value || is_separator(at[-1]) ? after_prefix(at, path) : NULL;
        if (end && (!*end || is_separator(*end)))
            return at;
    }
    return NULL;
}

bool preload_entry_is_ours(const char *entry)
{
    return find_path(entry) != NULL;
}

bool preload_entry_edit(char *entry, enum preload_edit edit)
{
    char *start = (char *)find_path(entry), *end = start + strlen(path);
    char *value = entry + strlen(PRELOAD_ENTRY_PREFIX);
    if (edit == PRELOAD_MAKE_PLAIN)
        memcpy(end - SUFFIX_LENGTH, SHIM_PLAIN_SUFFIX, SUFFIX_LENGTH);
    if (edit != PRELOAD_REMOVE)
        return true;
    if (start > value)
        start--;
    else if (*end)
        end++;
    memmove(start, end, strlen(end) + 1);
    return *value != '\0';
}
