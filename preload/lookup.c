/* Finds the next definition of a function. Before glibc 2.34 only programs that link libdl have dlsym,
 * and a shim that needed it would stop all others from starting; there, the loader's tables are read. */
#include "preload/shim.h"

#include <dlfcn.h>
#include <link.h>

#pragma weak dlsym
#pragma weak _r_debug

enum { VERSION_HIDDEN = 0x8000 };

static const void *table_of(const struct link_map *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (const void *)(entry->d_un.d_ptr +
                                  (entry->d_un.d_ptr < library->l_addr ? library->l_addr : 0));
    return NULL;
}

/* The default version of a function, by the library's GNU hash table. */
static void *function_in(const struct link_map *library, const char *name)
{
    const uint32_t *header = table_of(library, DT_GNU_HASH);
    const ElfW(Sym) *symbols = table_of(library, DT_SYMTAB);
    const char *names = table_of(library, DT_STRTAB);
    const ElfW(Half) *versions = table_of(library, DT_VERSYM);
    if (!header || !symbols || !names || header[0] == 0)
        return NULL;
    uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + filter_words);
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    for (uint32_t i = buckets[hash % bucket_count]; i && i >= first_hashed; i++) {
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_shndx != SHN_UNDEF &&
            !(versions && (versions[i] & VERSION_HIDDEN)) && strcmp(names + symbols[i].st_name, name) == 0)
            return (void *)(library->l_addr + symbols[i].st_value);
        if (buckets[bucket_count + i - first_hashed] & 1)
            break;
    }
    return NULL;
}

void *shim_next(const char *name)
{
    if (dlsym)
        return dlsym(RTLD_NEXT, name);
    void *found = NULL;
    bool past_shim = false;
    for (const struct link_map *library = _r_debug.r_map; library && !found; library = library->l_next) {
        found = past_shim ? function_in(library, name) : NULL;
        past_shim |= library->l_ld == _DYNAMIC;
    }
    return found;
}
