/* The table of runtimes, and how each is recognised from within a process. */
#pragma once

#include <stdbool.h>

/* The loader leaves the address of such a symbol NULL where nothing defines it. */
#define IF_PRESENT __attribute__((weak, visibility("default")))

enum { RUNTIME_IMPORTS = 3, RUNTIME_VARIABLES = 6 };

struct runtime_kind {
    const char *name; /* in recordings; its adapter is adapter-NAME.so */

    /* The runtime is there if some module exports one of these, */
    const void *symbols[2];
    /* or if the executable imports all of these, a cheap test that few others pass, and holds `marker`. */
    const char *imports[RUNTIME_IMPORTS];
    const char *marker;

    bool has_jit; /* its adapter has work to do for a profile, even under --gc=off */

    /* Variables that start with one of these tune it. */
    const char *variables[RUNTIME_VARIABLES];
};

/* Never NULL: what has no other runtime is `runtime_native`. */
const struct runtime_kind *runtime_detect(void);

extern const struct runtime_kind runtime_native;
