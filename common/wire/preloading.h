/* How the launcher and the shim name the shim in LD_PRELOAD, and for which programs they leave it out.
 * It needs no library. */
#pragma once

#include "common/base/elf_head.h"

#include <stddef.h>

/* The second is the shim with the allocation sampler. */
#define USUAL_SHIM_FILE "libassay-shim.so"
#define HEAP_SHIM_FILE "libassay-heap.so"
#ifdef SHIM_WITH_HEAP
#define SHIM_FILE HEAP_SHIM_FILE
#else
#define SHIM_FILE USUAL_SHIM_FILE
#endif

/* The path through $PLATFORM is right for every kind of program. Expanding it makes glibc's loader read
 * /proc, which costs a short process about 7%. So a program that is certain to load the shim gets the plain
 * path, and its shim changes that back. */
#define SHIM_PORTABLE_FOLDER "/$PLATFORM/"
#define SHIM_PLAIN_FOLDER "/././././//"
#define SHIM_PORTABLE_SUFFIX SHIM_PORTABLE_FOLDER SHIM_FILE
#define SHIM_PLAIN_SUFFIX SHIM_PLAIN_FOLDER SHIM_FILE
_Static_assert(sizeof SHIM_PLAIN_SUFFIX == sizeof SHIM_PORTABLE_SUFFIX,
               "the environment's size must not change");

#ifdef __aarch64__
enum { SHIM_MACHINE = EM_AARCH64, SHIM_STUB_MACHINE = EM_NONE };
#else
enum { SHIM_MACHINE = EM_X86_64, SHIM_STUB_MACHINE = EM_386 };
#endif

enum preloading {
    PRELOADING_CERTAIN,
    PRELOADING_HARMLESS, /* a script or a static program, say: it or its children may load the shim */
    PRELOADING_FOREIGN,  /* a loader for another machine would print an error, or fail */
    PRELOADING_LISTED,   /* the loader is only to list the libraries, as for ldd, and would list the shim */
};

static inline bool preloading_has_prefix(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

static inline const char *preloading_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        name = *path == '/' ? path + 1 : name;
    return name;
}

static inline bool preloading_is_shim(const char *path)
{
    const char *name = preloading_base_name(path);
    return (preloading_has_prefix(name, USUAL_SHIM_FILE) && !name[sizeof USUAL_SHIM_FILE - 1]) ||
           (preloading_has_prefix(name, HEAP_SHIM_FILE) && !name[sizeof HEAP_SHIM_FILE - 1]);
}

/* QEMU's user-mode emulators hand their environment to the program that they run. */
static inline bool preloading_is_emulator(const char *path)
{
    static const char machines[][12] = {"aarch64",   "alpha", "arm",        "hexagon", "hppa",   "i386",
                                        "loongarch", "m68k",  "microblaze", "mips",    "or1k",   "ppc",
                                        "riscv",     "s390x", "sh4",        "sparc",   "x86_64", "xtensa"};
    const char *name = preloading_base_name(path);
    bool found = false;
    for (size_t i = 0; preloading_has_prefix(name, "qemu-") && i < sizeof machines / sizeof *machines; i++)
        found |= preloading_has_prefix(name + sizeof "qemu", machines[i]);
    return found;
}

static inline bool preloading_is_listing(const char *path, char *const *argv, char *const *environment)
{
    for (; environment && *environment; environment++)
        if (preloading_has_prefix(*environment, "LD_TRACE_LOADED_OBJECTS="))
            return true;
    return preloading_has_prefix(preloading_base_name(path), "ld-") && argv && argv[0] && argv[1] &&
           preloading_has_prefix(argv[1], "--list");
}

/* What would come of executing the file at `path`, which begins with `head`, with the shim preloaded. */
static inline enum preloading preloading_of(const char *path, const struct elf_head *head, char *const *argv,
                                            char *const *environment)
{
    if (preloading_is_listing(path, argv, environment))
        return PRELOADING_LISTED;
    const Elf64_Ehdr *header = &head->header;
    bool is_native = header->e_machine == SHIM_MACHINE && header->e_ident[EI_CLASS] == ELFCLASS64;
    bool has_stub = header->e_machine == SHIM_STUB_MACHINE;
    if (header->e_ident[EI_MAG0] == ELFMAG0 && (is_native ? preloading_is_emulator(path) : !has_stub))
        return PRELOADING_FOREIGN;
    return elf_head_has_loader(head) ? PRELOADING_CERTAIN : PRELOADING_HARMLESS;
}
