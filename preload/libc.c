/* Reaches into whichever C library the program has. */
#include "preload/libc.h"

#include "preload/shim.h"

#include <gnu/libc-version.h>

#pragma weak gnu_get_libc_version

struct libc_functions libc;

void libc_resolve(void)
{
    static _Atomic bool resolved;
    if (resolved)
        return;
#define RESOLVE(name) libc.name = shim_next(#name);
    INTERPOSED(RESOLVE)
    resolved = true;
}

const char *libc_glibc_version(void)
{
    return gnu_get_libc_version ? gnu_get_libc_version() : NULL;
}

const char *shim_getenv(const char *name)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *rest = after_prefix(*entry, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}
