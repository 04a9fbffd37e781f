/* Makes a program's runtime do the same work in every run, by fixing its hash seeds. */
#pragma once

#include "common/base/elf_view.h"
#include "common/base/vec.h"

/* What the names of the libraries that it preloads start with. */
#define PIN_LIBRARY_PREFIX "libassay-seed-"

/* Sets this process's variables for the executable, which may be an empty view. The user's own settings win.
 * Appends the options that must come before the program's own. */
void pins_apply(const struct elf_view *executable, string_list *options);
