/* The launcher names the shim through $PLATFORM, which is right for every kind of program. Expanding it
 * makes glibc's loader read /proc, which costs a short process about 7%. So a program that is certain to
 * load this shim gets a plain path of the same length, and its shim changes that back. */
#include "preload/preload_entry.h"

#include "preload/image.h"

#include <errno.h>
#include <fcntl.h>

#define PRELOAD "LD_PRELOAD="
#define PORTABLE "/$PLATFORM/libassay-shim.so"
#define PLAIN "/././././//libassay-shim.so"
enum { ENTRY_BYTES = 384, SUFFIX_LENGTH = sizeof PORTABLE - 1 };
_Static_assert(sizeof PLAIN == sizeof PORTABLE, "the environment's size must not change");

static char portable[ENTRY_BYTES], plain[ENTRY_BYTES], without_shim[ENTRY_BYTES];

void preload_entry_restore(void)
{
    char *value = (char *)shim_getenv("LD_PRELOAD");
    size_t length = value ? strlen(value) : 0;
    if (length < SUFFIX_LENGTH)
        return;
    char *suffix = value + length - SUFFIX_LENGTH;
    if (strcmp(suffix, PLAIN) == 0)
        memcpy(suffix, PORTABLE, SUFFIX_LENGTH);
    if (strcmp(suffix, PORTABLE) != 0 || length + sizeof PRELOAD > ENTRY_BYTES)
        return;
    const char *entry = value - strlen(PRELOAD);
    append_text(portable, entry, strlen(entry));
    append_text(append_text(plain, entry, (size_t)(suffix - entry)), PLAIN, SUFFIX_LENGTH);
    while (suffix > value && *suffix != ':')
        suffix--;
    if (suffix > value)
        append_text(without_shim, entry, (size_t)(suffix - entry));
}

bool preload_entry_is_ours(const char *entry)
{
    return *portable && strcmp(entry, portable) == 0;
}

const char *preload_entry_for(bool loads_shim)
{
    /* After a chroot, say, the loader could not find the shim, and would print that. */
    long result = image_shim_path() ? SYSTEM_CALL(SYS_faccessat, AT_FDCWD, image_shim_path(), R_OK) : 0;
    if (result == -ENOENT || result == -EACCES || result == -ENOTDIR)
        return without_shim;
    return loads_shim ? plain : NULL;
}
