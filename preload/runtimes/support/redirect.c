/* Rewrites slots of a module's global offset table. */
#include "preload/runtimes/support/redirect.h"

#include "preload/runtimes/module.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirection {
    struct module module;
    const char *name;
    void *replacement;
    bool done;
};

/* The loader seals the whole pages of PT_GNU_RELRO once it has filled them. */
static bool is_sealed(const struct module *module, uintptr_t page, uintptr_t page_size)
{
    const ElfW(Phdr) *relro = module_segment(module, PT_GNU_RELRO);
    if (!relro)
        return false;
    uintptr_t start = module->bias + relro->p_vaddr;
    return page + page_size > start && page + page_size <= start + relro->p_memsz;
}

static void rewrite_if_named(const char *name, void **slot, void *context)
{
    struct redirection *redirection = context;
    if (strcmp(name, redirection->name) != 0)
        return;
    uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_size;
    bool sealed = is_sealed(&redirection->module, page, page_size);
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = redirection->replacement;
    redirection->done = true;
    if (sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

bool redirect_import(const void *within, const char *name, void *replacement)
{
    struct redirection redirection = {.name = name, .replacement = replacement};
    if (module_find(&redirection.module, within))
        module_each_import(&redirection.module, rewrite_if_named, &redirection);
    return redirection.done;
}
