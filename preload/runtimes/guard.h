/* Runs code that reads the program's own structures, which may be torn down, corrupt or locked. */
#pragma once

#include <stdbool.h>

/* Returns false if `body` faulted, aborted or took over a second; the program never learns of it.
 * One thread at a time. */
bool guard_run(void (*body)(void *), void *context);
