/* Loads elfutils' client on demand, as libdw does: it brings curl with it, and most users never need it. */
#include "analyzer/dwarf/debuginfod.h"

#include "common/base/text.h"

#include <dlfcn.h>
#include <unistd.h>

enum { MAX_BUILD_ID_DIGITS = 128 };

/* Returns a descriptor, or a negative number. */
static int fetch(enum debuginfod_kind kind, const char *build_id)
{
    static const char *const finders[] = {
        [DEBUGINFOD_EXECUTABLE] = "debuginfod_find_executable",
        [DEBUGINFOD_DEBUG_FILE] = "debuginfod_find_debuginfo",
    };
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return -1;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, finders[kind]);
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    int fd = -1;
    if (client) {
        fd = find(client, build_id, 0, NULL); /* a length of 0 means hex */
        end(client);
    }
    dlclose(library);
    return fd;
}

struct elf_file *debuginfod_open(enum debuginfod_kind kind, const char *build_id)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    size_t digits = build_id ? strspn(build_id, "0123456789abcdef") : 0;
    /* The client makes the ID part of a path in its cache. */
    if (!urls || !urls[strspn(urls, " ")] || !digits || digits > MAX_BUILD_ID_DIGITS || build_id[digits])
        return NULL;
    int fd = fetch(kind, build_id);
    if (fd < 0)
        return NULL;
    struct error ignored;
    struct elf_file *file = elf_file_open_fd(fd, build_id, &ignored);
    close(fd);
    const char *found = file ? elf_file_info(file)->build_id : NULL;
    if (found && text_equal(found, build_id))
        return file;
    elf_file_close(file);
    return NULL;
}
