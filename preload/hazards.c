/* Keeps the shim from harming two kinds of program: sandboxed ones, and those built with ASan. */
#include "preload/libc.h"
#include "preload/shim.h"

#include <stdarg.h>

/* A seccomp filter may kill the process for any system call that the program does not make itself. Every
 * way of installing one without privileges goes through one of these two calls, so the shim stops there. */
EXPORTED int prctl(int option, ...)
{
    unsigned long arguments[4];
    va_list list;
    va_start(list, option);
    for (int i = 0; i < 4; i++)
        arguments[i] = va_arg(list, unsigned long);
    va_end(list);
    libc_resolve();
    bool confining = option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS;
    if (confining && shim.shared && SYSTEM_CALL(SYS_getpid) == shim.pid)
        shim.shared = NULL;
    return libc.prctl(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

__attribute__((weak)) void __asan_init(void);

struct visitor {
    int (*visit)(struct dl_phdr_info *file, size_t size, void *data);
    void *data;
};

static int visit_all_but_shim(struct dl_phdr_info *file, size_t size, void *data)
{
    const struct visitor *visitor = data;
    return file->dlpi_addr == (uintptr_t)&__ehdr_start ? 0 : visitor->visit(file, size, visitor->data);
}

/* ASan's shared runtime exits if it is not the first library, which it checks with this function before
 * any constructor runs. Hiding from that check works whatever options the program or its user gives ASan. */
EXPORTED int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
    libc_resolve();
    if (__asan_init && !shim.pid)
        return libc.dl_iterate_phdr(visit_all_but_shim, &(struct visitor){visit, data});
    return libc.dl_iterate_phdr(visit, data);
}
