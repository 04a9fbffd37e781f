/* Tells the variables that tune a runtime, whose values are recorded, from all others. */
#include "launcher/run/conditions.h"

#include "common/base/text.h"
#include "common/base/vec.h"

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
    "*_NUM_THREADS",
    "ASAN_OPTIONS",
    "LANG",
    "LC_ALL",
};

/* Even a runtime's options can carry one, as in -Dhttp.proxyPassword=... */
static bool mentions_secret(const char *text, size_t length)
{
    static const char *const words[] = {"passw", "secret", "token", "credential", "key", "auth"};
    for (size_t at = 0; at < length; at++)
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strncasecmp(text + at, words[i], strlen(words[i])) == 0)
                return true;
    return false;
}

static bool tunes_runtime(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tuning_variables); i++)
        if ((*name == *tuning_variables[i] || *tuning_variables[i] == '*') &&
            fnmatch(tuning_variables[i], name, 0) == 0)
            return !mentions_secret(name, strlen(name));
    return false;
}

static void pack_without_secrets(struct packer *p, const char *key, const char *value)
{
    struct buffer kept = {0};
    while (*value) {
        size_t length = strcspn(value, " ");
        size_t name_length = strcspn(value, "= ");
        bool secret = name_length < length && mentions_secret(value, name_length);
        buffer_printf(&kept, "%.*s%s", (int)(secret ? name_length : length), value, secret ? "=…" : "");
        value += length;
        if (*value)
            buffer_putc(&kept, *value++);
    }
    pack_string(p, key, buffer_text(&kept));
    buffer_free(&kept);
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
