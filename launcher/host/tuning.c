/* Tells the variables that tune a runtime, whose values are recorded, from all others. */
#include "common/base/text.h"
#include "common/base/vec.h"
#include "common/wire/runtime_variables.h"
#include "launcher/host/conditions.h"
#include "launcher/host/secrets.h"

/* The runtimes', and those of allocators, the loader, thread pools and the locale. */
static const char tuning_variables[] = " "
#define SYMBOL(...)
#define RUNTIME(name, variables, ...) variables " "
#include "common/wire/runtimes.def"
    NATIVE_VARIABLES " MIMALLOC_ TCMALLOC_ LD_PRELOAD= LD_LIBRARY_PATH= LD_BIND_NOW= OMP_ GOMP_ KMP_ "
                                       "ASAN_OPTIONS= LANG= LC_ALL=";

static bool tunes_runtime(const char *entry, const char *name)
{
    /* Every run asks this of each variable, and a search for its first letters is quick to refuse most. */
    char opening[5] = " ";
    memccpy(opening + 1, entry, '\0', sizeof opening - 2);
    const char *candidates = strstr(tuning_variables, opening);
    return (text_ends_with(name, "_NUM_THREADS") ||
            (candidates && runtime_variables_include(candidates + 1, entry))) &&
           !name_is_of_secret(name);
}

void conditions_pack_tuning(struct packer *p, const char *prefix, char *const *environment)
{
    for (; *environment; environment++) {
        char *name = xmemdup(*environment, strcspn(*environment, "="));
        if ((*environment)[strlen(name)] && tunes_runtime(*environment, name)) {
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
    for (; *environment; environment++) {
        char *name = xmemdup(*environment, strcspn(*environment, "="));
        if (tunes_runtime(*environment, name))
            free(name);
        else
            VEC_PUSH(&names, name);
    }
    VEC_SORT(&names, string_order);
    pack_array(p, key);
    VEC_EACH (name, &names)
        pack_string(p, NULL, *name);
    pack_close(p);
    string_list_free(&names);
}
