/* Reads chains of commits from the repository around the current directory. */
#pragma once

#include "common/base/map.h"
#include "launcher/bisect/search.h"

/* Both do what their namesakes in `struct measurer` do. `ids` owns the commits. */
MUST_CHECK bool lineage_list_line(struct string_pool *ids, const char *from, const char *to,
                                  commit_list *line, struct error *err);
MUST_CHECK bool lineage_list_parents(struct string_pool *ids, const char *commit, commit_list *parents,
                                     struct error *err);
