/* Finds the list as a debugger does, through the executable's DT_DEBUG; glibc and musl both fill it in. */
#include "preload/loader.h"

#include "preload/dynamic.h"
#include "preload/own_memory.h"
#include "preload/runtimes/module.h"
#include "preload/system.h"

#pragma weak _r_debug

static const struct link_map *first;
static const struct link_map *last_at_start;

void loader_start(void)
{
    struct module executable;
    const ElfW(Phdr) *dynamic =
        module_find(&executable, NULL) ? module_segment(&executable, PT_DYNAMIC) : NULL;
    const struct r_debug *debug =
        dynamic ? (const void *)dynamic_value((const void *)(executable.bias + dynamic->p_vaddr), DT_DEBUG)
                : NULL;
    debug = debug ? debug : &_r_debug;
    first = debug ? debug->r_map : NULL;
    for (const struct link_map *file = first; file; file = file->l_next)
        last_at_start = file;
}

const struct link_map *loader_first_file(void)
{
    return first;
}

const struct link_map *loader_first_later_file(void)
{
    struct link_map last;
    return own_memory_copy(&last, last_at_start, sizeof last) == sizeof last ? last.l_next : NULL;
}
