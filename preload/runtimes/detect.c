/* Recognises a runtime from the process itself. Every exec pays for this, so it makes no system call
 * and touches no new page unless the executable's imports already point to a runtime. */
#include "preload/runtimes/detect.h"

#include "common/base/error.h"
#include "preload/runtimes/module.h"

#include <string.h>

extern IF_PRESENT const char caml_verb_gc[], hs_main[], JLI_Launch[], JNI_CreateJavaVM[], Py_GetVersion[],
    ruby_api_version[], node_start[] __asm__("_ZN4node5StartEiPPc");

/* The first that matches wins: a program may embed a scripting language beside its own runtime. */
static const struct runtime_kind kinds[] = {
    {"ocaml", .symbols = {caml_verb_gc}, .imports = {"newlocale", "sigaltstack"}, .marker = "OCAMLRUNPARAM",
     .variables = {"OCAMLRUNPARAM=", "CAMLRUNPARAM="}},
    {"ghc", .symbols = {hs_main}, .imports = {"ctime_r", "iconv_open"}, .marker = "GHCRTS",
     .variables = {"GHCRTS="}},
    {"jvm", .symbols = {JLI_Launch, JNI_CreateJavaVM}, .has_jit = true},
    {"dotnet", .imports = {"dladdr", "fnmatch", "getpwuid"}, .marker = "hostfxr_main_startupinfo",
     .has_jit = true,
     .variables = {"DOTNET_gc", "DOTNET_GC", "DOTNET_Tiered", "DOTNET_TC_",
                   "DOTNET_ReadyToRun=", "COMPlus_"}},
    {"node", .symbols = {node_start}, .has_jit = true, .variables = {"NODE_OPTIONS=", "UV_THREADPOOL_SIZE="}},
    {"python", .symbols = {Py_GetVersion},
     .variables = {"PYTHONMALLOC=", "PYTHONOPTIMIZE=", "PYTHONHASHSEED=", "PYTHON_GIL=", "PYTHON_JIT="}},
    {"ruby", .symbols = {ruby_api_version}, .variables = {"RUBY_GC_", "RUBY_YJIT_", "RUBYOPT="}},
};

const struct runtime_kind runtime_native = {"native", .variables = {"MALLOC_", "GLIBC_TUNABLES="}};

static void mark_import(const char *name, void **slot, void *context)
{
    (void)slot;
    unsigned *seen = context;
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        for (size_t i = 0; i < RUNTIME_IMPORTS && kinds[k].imports[i]; i++)
            if (name[0] == kinds[k].imports[i][0] && strcmp(name, kinds[k].imports[i]) == 0)
                seen[k] |= 1U << i;
}

static bool has_all_imports(const struct runtime_kind *kind, unsigned seen)
{
    for (size_t i = 0; i < RUNTIME_IMPORTS; i++)
        if (kind->imports[i] && !(seen & 1U << i))
            return false;
    return seen != 0;
}

const struct runtime_kind *runtime_detect(void)
{
    struct module executable;
    unsigned seen[COUNT_OF(kinds)] = {0};
    if (module_find(&executable, NULL))
        module_each_import(&executable, mark_import, seen);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        const struct runtime_kind *kind = &kinds[k];
        if (kind->symbols[0] || kind->symbols[1] ||
            (has_all_imports(kind, seen[k]) && module_search(&executable, kind->marker)))
            return kind;
    }
    return &runtime_native;
}
