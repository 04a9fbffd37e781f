/* The difference of two profiles, for a terminal or as Markdown. */
#pragma once

#include "analyzer/profile/difference.h"
#include "analyzer/render/text/document.h"

/* `name` is the benchmark's. Without `everything`, only the largest changes that are beyond the noise. */
void difference_print(struct document *document, const struct profile_difference *difference,
                      const char *name, bool everything);
