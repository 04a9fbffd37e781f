/* Keeps the shim from harming programs that were built with ASan. */
#include "preload/libc.h"
#include "preload/shim.h"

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
