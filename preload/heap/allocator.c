/* Looks at the process as it makes its first allocation, which is before it has a second thread. */
#include "preload/heap/allocator.h"

#include "common/base/error.h"
#include "common/wire/heap.h"
#include "preload/dynamic.h"
#include "preload/heap/heap.h"
#include "preload/libc.h"
#include "preload/runtimes/module.h"
#include "preload/shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#pragma weak dlerror

extern __attribute__((weak)) const char __asan_init[], __tsan_init[], __msan_init[], __lsan_init[];

struct allocator allocator;
static bool has_sanitizer;

static const char names[HEAP_FUNCTIONS][40] = {
#define ALLOCATES(symbol, ...) #symbol,
#define FREES ALLOCATES
#define BY_HAND ALLOCATES
#include "preload/heap/functions.def"
};

static struct address_range code_around(const void *address)
{
    struct module module = {0};
    module_find(&module, address);
    for (const ElfW(Phdr) *segment = module.segments; segment < module.segments + module.segment_count;
         segment++) {
        uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)address - start < segment->p_memsz)
            return (struct address_range){start, start + segment->p_memsz};
    }
    return (struct address_range){0};
}

static bool is_missing_operator(const char *name)
{
    for (int function = FIRST_OPERATOR; function < HEAP_FUNCTIONS; function++)
        if (strcmp(name, names[function]) == 0)
            return !allocator.next[function];
    return false;
}

/* A program without `new` may load plug-ins that each bring their own, and must not get the shim's instead.
 * The loader passes over a symbol whose value is 0. The linker puts the names right after the symbols. */
static void withdraw_missing_operators(void)
{
    uintptr_t base = (uintptr_t)&__ehdr_start;
    ElfW(Sym) *symbols = (ElfW(Sym) *)dynamic_table(_DYNAMIC, base, DT_SYMTAB);
    const char *texts = dynamic_table(_DYNAMIC, base, DT_STRTAB);
    size_t count = (size_t)((const ElfW(Sym) *)texts - symbols);
    if (SYSTEM_CALL(SYS_mprotect, base, (uintptr_t)texts - base, PROT_READ | PROT_WRITE) != 0)
        return;
    for (ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++)
        if (symbol->st_name < dynamic_value(_DYNAMIC, DT_STRSZ) &&
            is_missing_operator(texts + symbol->st_name))
            symbol->st_value = 0;
    SYSTEM_CALL(SYS_mprotect, base, (uintptr_t)texts - base, PROT_READ);
}

static bool is_own(const void *function)
{
    struct module holder;
    return module_find(&holder, function) && holder.bias == (uintptr_t)&__ehdr_start;
}

struct imports {
    bool has_malloc, has_special, has_sanitizer;
};

static void note_import(const char *name, void **slot, void *context)
{
    static const char special[][12] = {"mallocx", "je_mallocx", "tc_malloc", "tc_new",  "mi_malloc",
                                       "mi_new",  "mi_zalloc",  "mi_calloc", "mi_heap_"};
    struct imports *imports = context;
    imports->has_malloc |= strcmp(name, "malloc") == 0;
    imports->has_sanitizer |= after_prefix(name, "__sanitizer_") != NULL;
    for (size_t i = 0; i < COUNT_OF(special); i++)
        imports->has_special |= after_prefix(name, special[i]) && *slot;
}

static struct imports imports_of_executable(void)
{
    struct module executable;
    struct imports imports = {0};
    if (module_find(&executable, NULL))
        module_each_import(&executable, note_import, &imports);
    return imports;
}

/* A sanitizer's heap is left alone: the sampler's memory could hide a leak from it. GCC's static runtimes
 * export no name of their own. */
static bool find_sanitizer(void)
{
    return __asan_init || __tsan_init || __msan_init || __lsan_init ||
           (!is_own(malloc) && imports_of_executable().has_sanitizer);
}

static void look_up_all(void)
{
    int saved_errno = errno;
    for (int function = 0; function < HEAP_FUNCTIONS; function++)
        allocator.next[function] = shim_next(names[function]);
    /* Under musl that took dlsym, which keeps its failures for the program to find. */
    if (!libc_glibc_version() && dlerror)
        dlerror();
    withdraw_missing_operators();
    has_sanitizer = find_sanitizer();
    struct address_range code =
        has_sanitizer ? (struct address_range){0} : code_around(allocator.next[HEAP_malloc]);
    if (code.start && code.start != code_around(shim_next("getpagesize")).start)
        allocator.own_code = code;
    int first_wrapper = libc_glibc_version() ? FIRST_GLIBC_WRAPPER : FIRST_WRAPPER;
    for (int function = 0; function < HEAP_FUNCTIONS && !has_sanitizer; function++)
        allocator.counted[function] =
            function < first_wrapper || allocator_is_caller(allocator.next[function]);
    errno = saved_errno;
}

void *allocator_function(enum heap_function function)
{
    static _Atomic bool looked_up;
    if (!looked_up && !atomic_exchange(&looked_up, true))
        look_up_all();
    return allocator.next[function] ?: shim_next(names[function]);
}

const void *heap_programs_malloc(void)
{
    return is_own(malloc) ? allocator_function(HEAP_malloc) : (const void *)malloc;
}

const char *allocator_blind_spot(void)
{
    if (has_sanitizer)
        return HEAP_UNDER_SANITIZER;
    struct imports imports = imports_of_executable();
    /* A fixed-address executable that takes malloc's address lends it one of its own. */
    struct module executable, holder;
    bool is_lent = imports.has_malloc && module_find(&executable, NULL) && module_find(&holder, malloc) &&
                   holder.segments == executable.segments;
    if (!is_own(malloc) && !is_lent)
        return HEAP_OWN_MALLOC;
    return imports.has_special ? HEAP_SPECIAL_CALLS : NULL;
}
