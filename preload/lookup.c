/* Finds the next definition of a function, from glibc's own tables where it can. Before 2.34 only programs
 * that link libdl have dlsym, and before 2.36 that gives a function's oldest version: posix_spawn's
 * behaves otherwise than the one that the program would have called. */
#include "preload/dynamic.h"
#include "preload/shim.h"

#include <dlfcn.h>

#pragma weak dlsym
#pragma weak _r_debug

enum { VERSION_HIDDEN = 0x8000, FILTER_BITS = 8 * sizeof(ElfW(Addr)) };

struct gnu_hash_table {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    ElfW(Addr) filter[]; /* then the buckets, and a hash for each symbol from `first_hashed` on */
};

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

/* The default version of a symbol that the library defines, or NULL. */
static const ElfW(Sym) *
    definition_in(const struct link_map *library, const struct gnu_hash_table *table, const char *name)
{
    uint32_t hash = gnu_hash(name);
    if (!table->bucket_count || !table->filter_words ||
        !(table->filter[hash / FILTER_BITS % table->filter_words] >> hash % FILTER_BITS & 1))
        return NULL;
    const ElfW(Sym) *symbols = dynamic_table(library->l_ld, library->l_addr, DT_SYMTAB);
    const char *names = dynamic_table(library->l_ld, library->l_addr, DT_STRTAB);
    const ElfW(Half) *versions = dynamic_table(library->l_ld, library->l_addr, DT_VERSYM);
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    for (uint32_t i = buckets[hash % table->bucket_count]; i && i >= table->first_hashed; i++) {
        /* Its lowest bit marks the last of a bucket. */
        uint32_t stored = buckets[table->bucket_count + i - table->first_hashed];
        if ((stored | 1) == (hash | 1) && symbols[i].st_shndx != SHN_UNDEF &&
            !(versions && (versions[i] & VERSION_HIDDEN)) && strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (stored & 1)
            break;
    }
    return NULL;
}

static const struct link_map *library_after_shim(void)
{
    const struct link_map *library = &_r_debug ? _r_debug.r_map : NULL;
    while (library && library->l_ld != _DYNAMIC)
        library = library->l_next;
    return library ? library->l_next : NULL;
}

void *shim_next(const char *name)
{
    const struct link_map *first = library_after_shim(), *library = first;
    for (; library; library = library->l_next) {
        const struct gnu_hash_table *table = dynamic_table(library->l_ld, library->l_addr, DT_GNU_HASH);
        const ElfW(Sym) *symbol = table ? definition_in(library, table, name) : NULL;
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            return (void *)(library->l_addr + symbol->st_value);
        /* An older kind of table, or an indirect function, is left to the loader. */
        if (dlsym && (symbol || !table))
            break;
    }
    /* A dlsym that fails allocates, and leaves its error for the program to find. */
    return dlsym && (library || !first) ? dlsym(RTLD_NEXT, name) : NULL;
}
