/* Callgrind must write its counts before each fork and exec, and is told those functions by name. In a
 * stripped static program they have none, so it calls them by their addresses. */
#pragma once

#include "common/base/elf_view.h"
#include "common/base/vec.h"

#include <stdint.h>

typedef VEC(uint64_t) address_list;

/* The link-time addresses of the functions that seem to fork or execute; none unless the program is stripped,
 * static and for x86-64. A wrong one costs only time. The caller frees the list. */
address_list unnamed_process_calls(const struct elf_view *executable);
