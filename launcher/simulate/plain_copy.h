/* Valgrind before 3.20 gives up on clang's DWARF 5, and the program never starts. The counts need no debug
 * information, so such an executable is run from a copy in which it is hidden. */
#pragma once

#include "common/base/elf_view.h"

/* A copy's path is the run's folder, a stem, this, and the original's real path. */
#define PLAIN_COPY_MARK ".plain-copy"

/* Returns the copy's path, for the caller to free; or NULL if none is needed or could be made. */
char *plain_copy_make(const struct elf_view *executable, const char *path, const char *stem);

/* `path` itself, unless it is that of a copy. */
const char *plain_copy_original(const char *path);
