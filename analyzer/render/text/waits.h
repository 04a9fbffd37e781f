/* Profiles of waiting, as text. */
#pragma once

#include "analyzer/profile/waits.h"
#include "analyzer/render/table.h"

/* Prints the longest `limit` rows, and returns how many more there are. */
size_t waits_print(const struct profile *profile, size_t limit, size_t indent,
                   const struct terminal *terminal);

/* Says how much was left out of a profile of waiting as idle, and the most of it. */
void waits_print_idle(struct symbols *symbols, const struct run *const *runs, size_t run_count,
                      const char *region, size_t indent, const struct terminal *terminal);
