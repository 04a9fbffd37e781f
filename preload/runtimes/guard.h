/* Runs code that reads the program's own structures, which may be torn down or corrupt. */
#pragma once

#include <stdbool.h>

/* Returns false if `body` faulted or aborted; the program never learns of it. One thread at a time. */
bool guard_run(void (*body)(void *), void *context);

/* Leaves `body` at once, from any depth, as if it had returned. */
_Noreturn void guard_leave(void);
