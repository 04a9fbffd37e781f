/* Recognises a runtime from the process itself. Every exec pays for this, so it makes no system call
 * and touches no new page unless the executable's imports already point to a runtime. */
#include "preload/runtimes/detect.h"

#include "common/base/error.h"
#include "common/wire/runtime_variables.h"
#include "preload/runtimes/module.h"

#include <string.h>

#define SYMBOL(identifier, name) extern IF_PRESENT const char(identifier)[] __asm__(name);
#define RUNTIME(...)
#include "common/wire/runtimes.def"
#undef SYMBOL
#undef RUNTIME

static const struct runtime_kind kinds[] = {
#define SYMBOL(...)
#define RUNTIME(...) {__VA_ARGS__},
#include "common/wire/runtimes.def"
};

const struct runtime_kind runtime_native = {"native", NATIVE_VARIABLES};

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
