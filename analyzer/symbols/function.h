/* A function as every report sees it, whether it is native, compiled at run time or interpreted.
 * Its texts live as long as the pool that it was made with. */
#pragma once

#include "common/base/map.h"
#include "common/base/text.h"

enum code_kind { CODE_NATIVE, CODE_KERNEL, CODE_JIT, CODE_INTERPRETED, CODE_UNKNOWN };

/* Whose code it is, judged by where it comes from. */
enum code_owner {
    OWNER_UNKNOWN,
    OWNER_USER,
    OWNER_DEPENDENCY,
    OWNER_RUNTIME, /* a language's own library, interpreter, compiler or collector */
    OWNER_SYSTEM,  /* the C library and the loader */
    OWNER_KERNEL,
    CODE_OWNERS
};

struct function {
    const char *name;       /* in full: overloads and template instances differ */
    const char *short_name; /* as its author would write it: "Registry._sort", "util.IsBlank" */
    /* The same from build to build, whatever the folder, line or tier. The parts of a split function share
     * one. So do namesakes and closures, unless a profile has them both: see profile_align. */
    const char *identity;
    const char *language;  /* "c++", "python"..., or NULL */
    const char *object;    /* the base name of `path`, or else "[kernel]", "[jit]" or the like */
    const char *path;      /* of the ELF file or the script, or NULL */
    const char *file;      /* where it is defined, or NULL */
    uint32_t line, column; /* or 0 */
    enum code_kind kind;
    enum code_owner owner;
    uint64_t addr, size_bytes; /* of its machine code; the size may be UNMEASURED */
    bool
        nameless; /* only its bounds are known: `name` is made from its address, and matches no other build */
    bool inlined; /* seen only inside other functions */
};

/* Where a function is defined. */
struct definition {
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
};

/* Machine code under a mangled name, which is NULL if only its bounds are known. */
struct symbol {
    const char *name;
    uint64_t link_addr, size_bytes;
};

/* Whether names in its language are unique only within a file. */
static inline bool function_is_in_script(const struct function *function)
{
    return function->kind == CODE_INTERPRETED ||
           (function->language && text_equal(function->language, "javascript"));
}
