/* How each runtime of common/wire/runtimes.def is recognised from within a process. */
#pragma once

#include <stdbool.h>

/* The loader leaves the address of such a symbol NULL where nothing defines it. */
#define IF_PRESENT __attribute__((weak, visibility("default")))

enum { RUNTIME_IMPORTS = 3 };

struct runtime_kind {
    const char *name;      /* in recordings; its adapter is adapter-NAME.so */
    const char *variables; /* that tune it */

    /* The runtime is there if some module exports one of these, */
    const void *symbols[2];
    /* or if the executable imports all of these, a cheap test that few others pass, and holds `marker`. */
    const char *imports[RUNTIME_IMPORTS];
    const char *marker;

    bool has_jit; /* its adapter has work to do for a profile, even under --gc=off */
    bool
        reports_options; /* its adapter says what the variables came to, so they are not among its settings */
};

/* Never NULL: what has no other runtime is `runtime_native`. */
const struct runtime_kind *runtime_detect(void);

extern const struct runtime_kind runtime_native;
