/* Tells the variables that tune a runtime, whose values are recorded, from all others. */
#include "launcher/host/conditions.h"

#include "common/base/text.h"
#include "common/base/vec.h"
#include "launcher/host/secrets.h"

#include <fnmatch.h>

static const char *const tuning_variables[] = {
    "OCAMLRUNPARAM",
    "CAMLRUNPARAM",
    "GOGC",
    "GOMAXPROCS",
    "GOMEMLIMIT",
    "GODEBUG",
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "_JAVA_OPTIONS",
    "DOTNET_gc*",
    "DOTNET_GC*",
    "DOTNET_Tiered*",
    "DOTNET_TC_*",
    "DOTNET_ReadyToRun*",
    "DOTNET_Enable*",
    "DOTNET_Jit*",
    "COMPlus_*",
    "NODE_OPTIONS",
    "UV_THREADPOOL_SIZE",
    "PYTHONHASHSEED",
    "PYTHONMALLOC",
    "PYTHONOPTIMIZE",
    "PYTHON_GIL",
    "PYTHON_JIT",
    "RUBY_GC_*",
    "RUBY_YJIT_*",
    "RUBYOPT",
    "GHCRTS",
    "MALLOC_*",
    "MIMALLOC_*",
    "TCMALLOC_*",
    "GLIBC_TUNABLES",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "LD_BIND_NOW",
    "OMP_*",
    "GOMP_*",
    "KMP_*",
    "ASAN_OPTIONS",
    "LANG",
    "LC_ALL",
};

static bool tunes_runtime(const char *name)
{
    bool tunes = text_ends_with(name, "_NUM_THREADS");
    for (size_t i = 0; i < COUNT_OF(tuning_variables) && !tunes; i++)
        tunes = *name == *tuning_variables[i] && fnmatch(tuning_variables[i], name, 0) == 0;
    return tunes && !name_is_of_secret(name);
}

void conditions_pack_tuning(struct packer *p, const char *prefix, char *const *environment)
{
    for (; *environment; environment++) {
        char *name = xmemdup(*environment, strcspn(*environment, "="));
        if ((*environment)[strlen(name)] && tunes_runtime(name)) {
            char *key = xformat("%s.%s", prefix, name);
            pack_without_secrets(p, key, *environment + strlen(name) + 1);
            free(key);
        }
        free(name);
    }
}

void conditions_pack_other_names(struct packer *p, const char *key, char *const *environment)
{
    string_list names = {0};
    for (; *environment; environment++)
        VEC_PUSH(&names, xmemdup(*environment, strcspn(*environment, "=")));
    VEC_SORT(&names, string_order);
    pack_array(p, key);
    VEC_EACH (name, &names)
        if (!tunes_runtime(*name))
            pack_string(p, NULL, *name);
    pack_close(p);
    string_list_free(&names);
}
