/* Names the shim in a way that every program of the run can load. */
#pragma once

#include "common/base/error.h"
#include "common/wire/preloading.h"

/* The entry for LD_PRELOAD that suits the command, for the caller to free; or NULL. */
char *shim_path(const char *file, enum preloading preloading, struct error *err);

/* The user's list with `shim` at its end, in place of the shim of any assay further out. The shim that
 * samples allocations comes first instead, since the user may preload an allocator. */
char *shim_preload_list(const char *users, const char *shim);
